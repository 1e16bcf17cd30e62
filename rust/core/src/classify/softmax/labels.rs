//! Each row's most probable class, averaging only where the answer is in doubt.
//!
//! Let class a have the highest mean logit, and vₖₗ be the variance of ηₖ − ηₗ. Then E[pₐ] > E[pᵦ] if
//! E[ηₐ − ηᵦ] > ½(vₖᵦ − vₖₐ) for every other class k. For u = ηₐ − ηᵦ is then likelier than −u by a
//! larger factor than that by which it raises the other classes' share. And a beats every class if
//! Σ sₖ + max sₖ < 1, with sₖ = E[σ(ηₖ − ηₐ)], since pₖ ≤ σ(ηₖ − ηₐ).
//!
//! Both are applied with room for the error of the fixed points, so that labels follow the
//! probabilities as they are reported.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::average::Averages;
use super::logits::BlockLogits;
use super::pair_index;
use super::predict::Averaging;
use crate::data::{Block, Design, Pass, Table};
use crate::kernels::{Panel, all_finite};
use crate::posterior::{Gaussian, ensure_finite};
use crate::special::normal_cdf;
use crate::{Result, linalg, parallel};

const IN_DOUBT: f64 = -1.0;
/// The room, as a share of the largest variance, or of its root once it is over 1.
const ROOM: f64 = 0.2;
const ROUNDING: f64 = 1e-9;
const ROWS_AT_ONCE: usize = 64;

/// Fills `out` with each row's class.
pub fn most_probable_classes(posterior: &Gaussian, x: &Table, out: &mut [f64]) -> Result<()> {
    let (unkept, (design, mean)) = (OnceLock::new(), posterior.design_for(x)?);
    let averaging = Averaging::kept(posterior, (&design, mean.as_slice()), true, &unkept)?;
    let (Averaging { logits, rule, .. }, factors) = (averaging, lead_factors(averaging)?);
    let (order, finite) = (&logits.order, AtomicBool::new(true));

    // A bound on the variances costs O(d) a row, and each of them O(d²).
    let pass = Pass::linear(&design, order.len() + 1);
    pass.map_rows([out], |block, [out], [means, bounds]: &mut [Panel; 2]| {
        block.multiply(logits.means(), means);
        block.weighted_squares(factors, bounds);
        finite.fetch_and(all_finite(means.values(0)), Relaxed);
        for (row, (out, &bound)) in out.iter_mut().zip(bounds.values(0)).enumerate() {
            let (place, lead) = leader(means, row);
            *out = if lead > bound + ROUNDING { order[place] as f64 } else { IN_DOUBT };
        }
    })?;
    ensure_finite(finite.into_inner(), x)?;

    let read = logits.reader(x)?;
    settle(&design, &read, out, |spread, classes| {
        for (row, class) in classes.iter_mut().enumerate() {
            *class = sure_place(spread, row).map_or(IN_DOUBT, |place| order[place] as f64);
        }
    })?;
    settle(&design, &read, out, |spread, classes| {
        let (mut averages, places) = (Averages::default(), logits.places());
        rule.average(spread, &mut averages);
        for (row, class) in classes.iter_mut().enumerate() {
            // Of equals, the first class wins.
            let of = |&class: &usize| averages.column(places[class])[row];
            let best = (0..order.len()).rev().max_by(|one, other| of(one).total_cmp(&of(other)));
            *class = best.unwrap_or(0) as f64;
        }
    })
}

/// Factors c for which a lead of Σ cⱼxⱼ² settles any row x.
fn lead_factors(averaging: &Averaging) -> Result<&[f64]> {
    if let Some(factors) = averaging.lead_factors.get() {
        return Ok(factors.as_slice());
    }
    let roots = averaging.logits.roots();
    let mut least = linalg::gram(&roots[0])?;
    let mut greatest = least.clone();
    for root in &roots[1..] {
        let covariance = linalg::gram(root)?;
        (least, greatest) = (least.inf(&covariance), greatest.sup(&covariance));
    }
    let sizes = greatest.diagonal().map(|variance| variance.sqrt().max(1e-150));
    let bound = greatest.zip_map(&least, |high, low| 0.5 * (high - low) + ROOM * high.max(-low));
    // 2|xⱼxₖ| ≤ xⱼ²sⱼ/sₖ + xₖ²sₖ/sⱼ, for any sizes s.
    let factors = (bound * sizes.map(f64::recip)).component_mul(&sizes);
    Ok(averaging.lead_factors.get_or_init(|| factors).as_slice())
}

/// Has `decide` look again at the rows that are in doubt.
fn settle(
    design: &Design,
    read: &(impl Fn(&Block, &mut BlockLogits) + Sync),
    out: &mut [f64],
    decide: impl Fn(&BlockLogits, &mut [f64]) + Sync,
) -> Result<()> {
    let doubtful = Vec::from_iter((0..out.len()).filter(|&row| out[row] == IN_DOUBT));
    let look = |rows| {
        let (mut block, mut spread) = (Block::new(design), BlockLogits::default());
        design.gather(rows, &mut block);
        block.clear_padding();
        read(&block, &mut spread);
        ensure_finite(spread.is_finite(), design.x)?;
        let mut classes = vec![0.0; rows.len()];
        decide(&spread, &mut classes);
        Ok((rows, classes))
    };
    parallel::reduce(doubtful.chunks(ROWS_AT_ONCE), look, |(rows, classes)| {
        rows.iter().zip(classes).for_each(|(&row, class)| out[row] = class);
    })
}

/// The place of the highest mean, and its lead over the next.
#[inline(always)]
fn leader(means: &Panel, row: usize) -> (usize, f64) {
    let (mut place, mut first, mut second) = (0, f64::MIN, f64::MIN);
    for (index, &mean) in means.storage()[row..].iter().step_by(means.stride()).enumerate() {
        let is_ahead = mean > first;
        let (higher, lower) = if is_ahead { (mean, first) } else { (first, mean) };
        place = if is_ahead { index } else { place };
        (first, second) = (higher, if lower > second { lower } else { second });
    }
    (place, first - second)
}

fn sure_place(spread: &BlockLogits, row: usize) -> Option<usize> {
    let (BlockLogits { means, variances, .. }, place) = (spread, leader(&spread.means, row).0);
    let lead = |other: usize| means.column(place)[row] - means.column(other)[row];
    let between = |k: usize, l: usize| variances.column(pair_index(k.max(l), k.min(l)))[row];
    let others = (0..means.columns()).filter(|&other| other != place);

    let largest =
        (0..variances.columns()).map(|pair| variances.column(pair)[row]).fold(0.0, f64::max);
    let room = ROOM * largest.min(largest.sqrt()) + ROUNDING;
    let beats = |other: usize| {
        let mut rest = others.clone().filter(|&k| k != other);
        let is_outweighed = |k| lead(other) - room > 0.5 * (between(k, other) - between(k, place));
        lead(other) > room && rest.all(is_outweighed)
    };
    if others.clone().all(beats) {
        return Some(place);
    }
    let (mut sum, mut greatest) = (0.0, 0.0_f64);
    for (mean, variance) in others.map(|other| (-lead(other), between(place, other))) {
        // σ(δ) is under eᵟ, and within 0.01 of Φ(δ/√2.9).
        let normal = normal_cdf(mean / (variance + 2.9).sqrt());
        let share = (normal + 0.01).min((mean + 0.5 * variance).exp());
        (sum, greatest) = (sum + share, greatest.max(share));
    }
    (sum + greatest < 0.9).then_some(place)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Matrix;
    use crate::classify::softmax::pairs;

    /// Class 0 leads nine others by 0.3, and only the logit of `uncertain` varies, with variance 1.
    fn sure_beside(uncertain: usize) -> Option<usize> {
        let varies =
            Vec::from_iter(pairs(10).map(|(k, l)| f64::from(k == uncertain || l == uncertain)));
        let mut spread = BlockLogits::default();
        spread.means = Panel::from_matrix(&Matrix::from_fn(1, 10, |_, k| 0.3 * f64::from(k == 0)));
        spread.variances = Panel::from_matrix(&Matrix::from_row_slice(1, varies.len(), &varies));
        sure_place(&spread, 0)
    }

    #[test]
    fn uncertainty_favours_a_class_among_many() {
        assert_eq!(sure_beside(0), Some(0));
        assert_eq!(sure_beside(1), None);
    }
}
