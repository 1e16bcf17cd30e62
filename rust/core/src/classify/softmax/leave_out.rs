//! The probability of each training label given the other rows, for more than two classes.
//!
//! A row's logits, less the first, are N(μ, C), and the fit holds the row as a quadratic of slope
//! g = y − p and curvature W = diag p − ppᵀ, in expectation if it is variational. Taking away
//! u = min(weight, 1) of it leaves C′ = (I − uCW)⁻¹C and μ′ = μ − uC′g.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::average::{Averages, Rule, Wanted};
use super::logits::{BlockLogits, Logits};
use super::predict::Averaging;
use super::{likelihood, pair_index, pairs};
use crate::data::{Dataset, Pass};
use crate::kernels::Panel;
use crate::posterior::{Gaussian, ensure_finite};
use crate::{Matrix, Result, Vector};

/// Each row's log probability given the others; −∞ where they do not determine it.
pub fn leave_one_out(
    posterior: &Gaussian,
    variational: bool,
    data: &Dataset,
    out: &mut [f64],
) -> Result<()> {
    let (classes, (design, mean)) = (posterior.classes(), posterior.design_for(data.x)?);
    let Averaging { logits, rule, .. } = Averaging::new(posterior, &design, mean.as_slice(), true)?;
    let point = Logits::new(mean.as_slice(), None, logits.order.clone())?;
    let as_fitted =
        Rule::new(if variational { &logits } else { &point }, likelihood::POINTS, Wanted::Pairs)?;
    let read = logits.reader(data.x)?;
    let place_of = logits.places();
    let (finite, least_share) = (AtomicBool::new(true), posterior.least_share());
    let pass = Pass::quadratic_by_row(&design).repeated(classes * classes);
    pass.map_rows([out], |block, [out], (spread, averages): &mut (BlockLogits, Averages)| {
        read(block, spread);
        if !spread.is_finite() {
            return finite.store(false, Relaxed);
        }
        let label = |slot: usize| place_of[data.y.get(block.start + slot) as usize];
        as_fitted.average(spread, averages);
        for (slot, out) in out.iter_mut().enumerate() {
            let removed = data.weights.get(block.start + slot).min(1.0);
            let site = site(averages, slot, label(slot), classes);
            *out = if remove(spread, slot, site, (removed, least_share)) { 1.0 } else { 0.0 };
        }
        rule.average(spread, averages);
        for (slot, out) in out.iter_mut().enumerate() {
            *out = (*out * averages.column(label(slot))[slot]).ln();
        }
    })?;
    ensure_finite(finite.into_inner(), data.x)
}

/// g and W of one row, over all classes but the first.
fn site(averages: &Averages, slot: usize, label: usize, classes: usize) -> (Vector, Matrix) {
    let slope = Vector::from_fn(classes - 1, |class, _| {
        f64::from(class + 1 == label) - averages.column(class + 1)[slot]
    });
    let mut curvature = Matrix::zeros(classes, classes);
    for (pair, (later, earlier)) in pairs(classes).enumerate() {
        let product = averages.column(classes + 1 + pair)[slot];
        for (one, other) in [(later, earlier), (earlier, later)] {
            curvature[(one, one)] += product;
            curvature[(one, other)] -= product;
        }
    }
    (slope, curvature.remove_row(0).remove_column(0))
}

/// Takes the quadratic out of one row's logits, unless that would leave them undetermined.
fn remove(
    spread: &mut BlockLogits,
    slot: usize,
    (slope, curvature): (Vector, Matrix),
    (removed, least_share): (f64, f64),
) -> bool {
    let (size, before) = (slope.len(), covariance(&spread.variances, slot, slope.len()));
    let shares = (Matrix::identity(size, size) - &before * curvature * removed).lu();
    let (Some(after), true) = (shares.solve(&before), shares.determinant() > 0.0) else {
        return false;
    };
    let is_sound = |k: usize| after[(k, k)] >= 0.0 && after[(k, k)] * least_share <= before[(k, k)];
    if !(0..size).all(is_sound) {
        return false;
    }
    for (class, step) in (&after * slope).iter().enumerate() {
        spread.means.column_mut(class + 1)[slot] -= removed * step;
    }
    let at = |one: usize, other: usize| if other == 0 { 0.0 } else { after[(one - 1, other - 1)] };
    for (pair, (later, earlier)) in pairs(size + 1).enumerate() {
        let variance = at(later, later) + at(earlier, earlier) - 2.0 * at(later, earlier);
        spread.variances.column_mut(pair)[slot] = variance.max(0.0);
    }
    true
}

/// C, from the variances of the differences between pairs of classes.
fn covariance(variances: &Panel, slot: usize, size: usize) -> Matrix {
    let between = |one: usize, other: usize| match one == other {
        true => 0.0,
        false => variances.column(pair_index(one.max(other), one.min(other)))[slot],
    };
    Matrix::from_fn(size, size, |one, other| {
        0.5 * (between(one + 1, 0) + between(other + 1, 0) - between(one + 1, other + 1))
    })
}
