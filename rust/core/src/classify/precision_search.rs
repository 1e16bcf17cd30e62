//! A learned precision, where the bound is flat or convex in it and joint steps stall far from the top.
//!
//! This fits q at one precision after another, in strides until the precision's own update changes
//! sign, and then by secants within that bracket.

use super::learning::{self, LEAST_MULTIPLIER};
use super::solver::Solved;
use super::variational::{Iterate, Variational};
use crate::{Result, Vector};

/// Enough to cross the whole range of a learned precision, and then to close in.
const MOST_PRECISIONS: usize = 40;

impl Variational<'_> {
    pub(super) fn search_precision(&self, mut here: Iterate) -> Result<Solved> {
        let fixed = Variational { learns: false, order: self.order.clone(), ..*self };
        let (mut logarithm, mut previous) = (here.fit.multiplier.ln(), None::<(f64, f64)>);
        let (mut below, mut above) = (f64::NEG_INFINITY, f64::INFINITY);
        // How the natural parameters follow the logarithm, which gives each fit a close start.
        let mut drift = Vector::zeros(here.natural.len());
        for _ in 0..MOST_PRECISIONS {
            let last = drift.len() - 1;
            let from = |mut natural: Vector| {
                natural[last] = logarithm;
                Result::Ok(fixed.climb(natural)?.filter(|next| next.fit.converged))
            };
            let mut next = from(&here.natural + &drift * (logarithm - here.natural[last]))?;
            if next.is_none() {
                // The drift can overshoot to a precision that is not positive.
                next = from(here.natural.clone())?;
            }
            let Some(mut next) = next else { break };
            next.fit.iterations += here.fit.iterations + 1;
            if previous.is_some() {
                drift = (&next.natural - &here.natural) / (logarithm - here.natural[last]);
            }
            here = next;
            let Solved { mean, multiplier, .. } = &here.fit;
            let prior = self.prior.times(*multiplier);
            let trace = prior.trace(&here.fit.root()?)?;
            let rise = learning::update(&prior, *multiplier, mean, trace).step;
            *(if rise > 0.0 { &mut below } else { &mut above }) = logarithm;
            // The first stride is short, since the joint steps often stall beside the top.
            let longest = if previous.is_some() { 3.0 } else { 0.5 };
            let stretch = previous
                .replace((logarithm, rise))
                .map(|(there, earlier)| (logarithm - there) / (earlier - rise))
                .filter(|&stretch| stretch > 0.0);
            let stride = stretch
                .map_or(longest * rise.signum(), |stretch| stretch * rise)
                .clamp(-longest, longest);
            let target = (logarithm + stride).max(LEAST_MULTIPLIER.ln());
            if rise == 0.0 || (target - logarithm).abs().min(above - below) <= self.tolerance {
                return Ok(here.fit);
            }
            logarithm =
                if below < target && target < above { target } else { below.midpoint(above) };
        }
        Ok(Solved { converged: false, ..here.fit })
    }
}
