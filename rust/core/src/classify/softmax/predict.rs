//! Each class's probability, averaged over the posterior.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::average::{Averages, Rule};
use super::logits::{Logits, Spread};
use crate::Result;
use crate::data::{Pass, Table};
use crate::kernels::add_scaled;
use crate::posterior::{Draws, Gaussian, all_finite, ensure_finite};

pub(super) const POINTS: usize = 2048;

/// Fills row-major `out`. Without `averaged`, the probabilities are those at the posterior mean.
pub fn class_probabilities(
    posterior: &Gaussian,
    x: &Table,
    averaged: bool,
    out: &mut [f64],
) -> Result<()> {
    let (classes, (design, mean)) = (posterior.classes(), posterior.design_for(x)?);
    let root = posterior.root_about(&design.origin).filter(|_| averaged);
    let logits = Logits::new(mean.as_slice(), root.as_deref(), classes, design.ones)?;
    let (read, rule, finite) =
        (logits.reader(x)?, Rule::new(&logits, POINTS, false)?, AtomicBool::new(true));
    let pass = Pass::quadratic_by_row(&design).repeated(classes * classes);
    pass.map_rows([out], |block, [out], (spread, averages): &mut (Spread, Averages)| {
        read(block, spread);
        if !all_finite(spread.means.values(0)) || !all_finite(spread.variances.storage()) {
            return finite.store(false, Relaxed);
        }
        rule.average(spread, averages);
        for (place, &class) in logits.order.iter().enumerate() {
            out[class..]
                .iter_mut()
                .step_by(classes)
                .zip(averages.values(place))
                .for_each(|(out, value)| *out = *value);
        }
    })?;
    ensure_finite(finite.into_inner(), x)
}

/// The mean probabilities over draws whose vectors run class by class.
pub fn class_probabilities_of_draws(
    draws: Draws,
    classes: usize,
    x: &Table,
    out: &mut [f64],
) -> Result<()> {
    let share = classes as f64 / draws.count() as f64;
    draws.map_rows(x, out, |_, logits, out| {
        for logits in logits.chunks_exact_mut(classes) {
            let highest = logits.iter().copied().fold(f64::MIN, f64::max);
            logits.iter_mut().for_each(|logit| *logit = (*logit - highest).exp());
            add_scaled(out, share / logits.iter().sum::<f64>(), logits);
        }
    })
}
