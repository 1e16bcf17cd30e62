//! The one thing that differs between binary models: a symmetric distribution function F.
//!
//! A row's log-likelihood is log F(t), where t = ±η is its margin, positive if it is on the right side.

use super::expectation::averages;
use crate::classify::single::{Response, Terms};
use crate::kernels::{Lanes, Pack, dispatch, map_pairs};

pub trait Link: Send + Sync + Sized + 'static {
    /// Units of log-odds in one unit of η, roughly.
    const LOG_ODDS_PER_UNIT: f64;
    /// A bound on −d²/dt² log F.
    const GREATEST_CURVATURE: f64;

    /// Of log F(t). Must be `#[inline(always)]`.
    fn margin_terms<S: Lanes>(margin: Pack<S>) -> Terms<S>;

    /// F(η) and 1 − F(η), each to full relative accuracy. Must be `#[inline(always)]`.
    fn probabilities<S: Lanes>(predictor: Pack<S>) -> [Pack<S>; 2];

    /// A bound on |d³/dt³ log F| within `reach` of a margin that has the given curvature.
    fn skew_bound(curvature: f64, reach: f64) -> f64;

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

impl<L: Link> Response for L {
    const SCALE: f64 = L::LOG_ODDS_PER_UNIT;
    const CURVATURE_BOUND: Option<f64> = Some(L::GREATEST_CURVATURE);

    /// The margin is sign·predictor + bias.
    #[inline(always)]
    fn prepare(y: f64, offset: f64) -> [f64; 2] {
        let sign = 2.0 * y - 1.0;
        [sign, sign * offset]
    }

    #[inline(always)]
    fn terms<S: Lanes>([sign, bias]: [Pack<S>; 2], predictor: Pack<S>) -> Terms<S> {
        let terms = L::margin_terms(predictor.mul_add(sign, bias));
        Terms { slope: terms.slope * sign, ..terms }
    }

    #[inline(always)]
    fn expected_terms<S: Lanes>(
        [sign, bias]: [Pack<S>; 2],
        mean: Pack<S>,
        variance: Pack<S>,
    ) -> [Pack<S>; 3] {
        let [value, slope, curvature] = averages::<S, L>(mean.mul_add(sign, bias), variance.sqrt());
        [value, slope * sign, curvature]
    }

    fn third_derivative_bound(curvature: f64, reach: f64) -> f64 {
        L::skew_bound(curvature, reach)
    }

    fn null_fit([others, events]: [f64; 2]) -> (f64, f64) {
        let (weight, scale) = (others + events, L::LOG_ODDS_PER_UNIT);
        ((events.ln() - others.ln()) / scale, events / weight * (others / weight) * scale * scale)
    }
}
