//! A learned prior precision: α ← (d − α·tr S)/‖m‖², over the coefficients that the prior covers.

use super::prior::Prior;
use crate::Vector;

/// Separated classes would take the precision to zero; this is ten times the weak prior's sd.
pub const LEAST_MULTIPLIER: f64 = 0.01;
/// With no signal the update stops at this many effective parameters, since an infinite precision
/// would report every coefficient as 0 ± 0.
const LEAST_EFFECTIVE: f64 = 0.5;

#[derive(Default)]
pub struct Update {
    /// The change in log α.
    pub step: f64,
    /// How many coefficients the data determine.
    pub effective: f64,
    /// With no signal the evidence rises for ever. Less this, it peaks where the update stops.
    pub penalty: f64,
}

/// `prior` has been multiplied by `multiplier`, and `trace` is tr(PS) under it.
pub fn update(prior: &Prior, multiplier: f64, mean: &Vector, trace: f64) -> Update {
    let covered = prior.covered(mean.len()) as f64;
    let effective = (covered - trace).max(1e-9 * covered);
    let squares = -2.0 * prior.log_kernel(mean.as_slice(), &mut []);
    let step = (effective / squares.max(LEAST_EFFECTIVE)).max(LEAST_MULTIPLIER / multiplier).ln();
    // Constant columns say nothing of their prior.
    let is_mute = effective == 1e-9 * covered && multiplier <= 1.0;
    let penalty = 0.5 * LEAST_EFFECTIVE * (LEAST_EFFECTIVE / effective).ln().max(0.0);
    Update { step: if is_mute { 0.0 } else { step }, effective, penalty }
}
