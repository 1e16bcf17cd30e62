//! The one thing that differs between binary models: a symmetric distribution function F.
//!
//! A row's log-likelihood is log F(t), where t = ±η is its margin, positive if it is on the right side.

use crate::kernels::{Lanes, Pack, dispatch, map_pairs};

/// log F(t) = `additive` − log `divisor`, so that rows can share one logarithm.
pub struct Terms<S: Lanes> {
    pub additive: Pack<S>,
    /// At least 1, and small enough that 32 of them can be multiplied.
    pub divisor: Pack<S>,
    /// d/dt log F
    pub slope: Pack<S>,
    /// −d²/dt² log F
    pub curvature: Pack<S>,
}

impl<S: Lanes> Terms<S> {
    #[inline(always)]
    pub fn log_likelihood(&self) -> Pack<S> {
        self.additive - self.divisor.ln()
    }
}

pub trait Link: Send + Sync + Sized + 'static {
    /// Units of log-odds in one unit of η, roughly.
    const LOG_ODDS_PER_UNIT: f64;

    /// Must be `#[inline(always)]`, so that callers pay only for the terms that they use.
    fn terms<S: Lanes>(margin: Pack<S>) -> Terms<S>;

    /// F(η) and 1 − F(η), each to full relative accuracy. Must be `#[inline(always)]`.
    fn probabilities<S: Lanes>(predictor: Pack<S>) -> [Pack<S>; 2];

    /// A bound on |d³/dt³ log F| within `reach` of a margin that has the given curvature.
    fn third_derivative_bound(curvature: f64, reach: f64) -> f64;

    /// The log-odds of E[F(η)] for η ~ N(mean, variance), with F replaced by the normal
    /// distribution function of equal slope. Must be `#[inline(always)]`.
    fn probit_log_odds<S: Lanes>(mean: Pack<S>, variance: Pack<S>) -> Pack<S>;

    /// Replaces each mean by [`Self::probit_log_odds`].
    fn approximate_log_odds(means: &mut [f64], variances: &[f64]) {
        dispatch!(|simd| map_pairs(
            simd,
            means,
            variances,
            #[inline(always)]
            |mean, variance| Self::probit_log_odds(mean, variance)
        ))
    }

    /// The same without the approximation, which a link that is not the probit must supply.
    fn average_log_odds(means: &mut [f64], variances: &[f64]) {
        Self::approximate_log_odds(means, variances);
    }
}
