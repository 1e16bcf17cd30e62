//! Each class's probability, averaged over the posterior.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::average::{Averages, Rule, Wanted};
use super::leads::SureLeads;
use super::logits::{BlockLogits, Logits, class_order};
use crate::data::{Design, Pass, Table};
use crate::kernels::add_scaled;
use crate::posterior::{Cache, Draws, Gaussian, ensure_finite};
use crate::{Result, kept};

/// Points for ever wider rows.
const POINTS: [usize; 3] = [128, 2048, 2048];

/// What averaging needs of a posterior. Making it takes far longer than one row's prediction.
pub struct Averaging {
    pub(super) logits: Logits,
    pub(super) rule: Rule,
    /// Only labels need these.
    pub(super) leads: SureLeads,
}

impl Averaging {
    pub(super) fn new(
        posterior: &Gaussian,
        design: &Design,
        mean: &[f64],
        averaged: bool,
    ) -> Result<Self> {
        let classes = posterior.classes();
        let root = if averaged { posterior.root_about(&design.origin)? } else { None };
        let order = match &root {
            Some(root) => class_order(mean, root, classes, design.ones),
            None => Vec::from_iter(0..classes),
        };
        let logits = Logits::new(mean, root.as_deref(), order)?;
        Ok(Self {
            rule: Rule::new(&logits, POINTS, Wanted::Probabilities)?,
            logits,
            leads: SureLeads::default(),
        })
    }

    /// The posterior's own, or else one that is put in `unkept`.
    pub(super) fn kept<'a>(
        posterior: &'a Gaussian,
        (design, mean): (&Design, &[f64]),
        averaged: bool,
        unkept: &'a Cache,
    ) -> Result<&'a Self> {
        let cache = posterior.averaging(&design.origin).filter(|_| averaged).unwrap_or(unkept);
        let found = kept(cache, || Ok(Box::new(Self::new(posterior, design, mean, averaged)?)))?;
        Ok(found.downcast_ref().expect("nothing else is kept there"))
    }
}

/// Fills row-major `out`. Without `averaged`, the probabilities are those at the posterior mean.
pub fn class_probabilities(
    posterior: &Gaussian,
    x: &Table,
    averaged: bool,
    out: &mut [f64],
) -> Result<()> {
    let (classes, (design, mean)) = (posterior.classes(), posterior.design_for(x)?);
    let unkept = OnceLock::new();
    let Averaging { logits, rule, .. } =
        Averaging::kept(posterior, (&design, mean.as_slice()), averaged, &unkept)?;
    let (read, finite) = (logits.reader(x)?, AtomicBool::new(true));
    let pass = Pass::quadratic_by_row(&design).repeated(classes * classes);
    pass.map_rows([out], |block, [out], (spread, averages): &mut (BlockLogits, Averages)| {
        read(block, spread);
        if !spread.is_finite() {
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
