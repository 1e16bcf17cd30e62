//! The probability of each training label given the other rows, from the one fit.
//!
//! A Gaussian fit holds each row as a quadratic in its linear predictor η ~ N(μ, v), of slope g and
//! curvature W: at μ for Laplace's, and in expectation for the variational one. Taking away
//! u = min(weight, 1) of it, which is one Newton step, leaves v′ = v/(1 − uWv) and μ′ = μ − ugv′.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use super::Link;
use crate::Result;
use crate::classify::Cases;
use crate::classify::question::Order;
use crate::classify::single::Outcomes;
use crate::data::{Dataset, Weights};
use crate::kernels::{GRAIN, dispatch, map_pairs};
use crate::posterior::{Draws, Gaussian, ensure_training_rows};

/// How many standard deviations a recursive fit's intercept may be from the mode.
const MOST_DRIFT: f64 = 5.0;

/// Each row's log probability given the others; −∞ where they do not determine it.
pub fn leave_one_out<L: Link>(
    posterior: &Gaussian,
    variational: bool,
    cases: &Cases,
    out: &mut [f64],
) -> Result<()> {
    let Dataset { x, weights, .. } = cases.data;
    let once =
        Cases { data: Dataset { weights: Weights::new(None, x.rows())?, ..cases.data }, ..*cases };
    let (totals, least_share) = (Mutex::new((0.0, 0.0)), posterior.least_share());
    posterior.predict_with_variance(x, [out, &mut []], |start, means, variances| {
        let (outcomes, slopes, curvatures) =
            sites::<L>(&once, start, (means, variances), variational);
        let (mut undetermined, mut score, mut information) = (Vec::new(), 0.0, 0.0);
        for slot in 0..means.len() {
            let weight = weights.get(start + slot);
            (score, information) =
                (score + weight * slopes[slot], information + weight * curvatures[slot]);
            let share = 1.0 - weight.min(1.0) * curvatures[slot] * variances[slot];
            if share <= least_share {
                undetermined.push(slot);
            }
            variances[slot] /= share.max(least_share);
            let mean = means[slot] - weight.min(1.0) * slopes[slot] * variances[slot];
            let (sign, bias) = (outcomes.y[slot], outcomes.offsets[slot]);
            means[slot] = mean * sign + bias;
        }
        L::average_log_odds(means, variances);
        means.iter_mut().for_each(|odds| *odds = odds.min(0.0) - (-odds.abs()).exp().ln_1p());
        undetermined.into_iter().for_each(|slot| means[slot] = f64::NEG_INFINITY);
        let mut totals = totals.lock().unwrap_or_else(PoisonError::into_inner);
        *totals = (totals.0 + score, totals.1 + information);
    })?;
    let (score, information) = totals.into_inner().unwrap_or_else(PoisonError::into_inner);
    ensure_training_rows(
        posterior.parameters() == x.columns()
            || score.abs() <= MOST_DRIFT * information.sqrt() + 1.0,
        "the fitted intercept is far from theirs (partial_fit can drift so; if it has, use fit)",
    )
}

/// The labels of the rows from `start` on, and the slope and curvature of each one's quadratic.
fn sites<L: Link>(
    cases: &Cases,
    start: usize,
    (means, variances): (&[f64], &[f64]),
    variational: bool,
) -> (Outcomes, Vec<f64>, Vec<f64>) {
    let (mut outcomes, padded) = (Outcomes::default(), means.len().next_multiple_of(GRAIN));
    outcomes.read::<L>(cases, (start, means.len(), padded));
    let [mut slopes, mut curvatures] =
        [means, variances].map(|values| [values, &[0.0; GRAIN][..padded - values.len()]].concat());
    match variational {
        true => outcomes.expect::<L>(&mut slopes, &mut curvatures),
        false => outcomes.score::<L>(&mut slopes, Order::Hessian, &mut curvatures),
    };
    (outcomes, slopes, curvatures)
}

/// The log-likelihood of each of some rows under every draw, row by row.
pub fn log_likelihoods<L: Link>(
    draws: Draws,
    cases: &Cases,
    rows: Range<usize>,
    out: &mut [f64],
) -> Result<()> {
    draws.map_some_rows(cases.data.x, rows, out, |row, predictors, out| {
        let offset = cases.offset.map_or(0.0, |offset| offset.get(row));
        let sign = 2.0 * cases.data.y.get(row) - 1.0;
        dispatch!(|simd| map_pairs(
            simd,
            out,
            predictors,
            #[inline(always)]
            |_, predictor| L::margin_terms((predictor + offset) * sign).log_likelihood()
        ))
    })
}
