//! The logistic link, σ(t) = 1/(1 + e⁻ᵗ), and its average over a Gaussian.
//!
//! Both averages are trapezoid rules, whose error falls exponentially for smooth integrands. They
//! work on the smaller of the two probabilities, in logarithms, so the tails keep their digits.

use std::f64::consts::PI;
use std::sync::LazyLock;

use super::Link;
use crate::classify::single::Terms;
use crate::kernels::{Lanes, Pack, dispatch, map_pairs};
use crate::special::{log_normal_cdf, log_sum_exp, normal_cdf};

pub struct Logit;

impl Link for Logit {
    const LOG_ODDS_PER_UNIT: f64 = 1.0;
    const GREATEST_CURVATURE: f64 = 0.25;

    #[inline(always)]
    fn margin_terms<S: Lanes>(margin: Pack<S>) -> Terms<S> {
        let (small, [right, wrong]) = ((-margin.abs()).exp(), Self::probabilities(margin));
        let additive = margin.min(margin.constant(0.0));
        Terms { additive, divisor: small + 1.0, slope: wrong, curvature: right * wrong }
    }

    #[inline(always)]
    fn probabilities<S: Lanes>(predictor: Pack<S>) -> [Pack<S>; 2] {
        let small = (-predictor.abs()).exp();
        let larger = small.constant(1.0) / (small + 1.0);
        let smaller = small * larger;
        [predictor.if_positive(larger, smaller), predictor.if_positive(smaller, larger)]
    }

    /// The third derivative is at most the curvature, which grows at most e-fold in a unit.
    fn skew_bound(curvature: f64, reach: f64) -> f64 {
        (3.0_f64.sqrt() / 18.0).min(curvature * reach.exp())
    }

    fn average_log_odds(means: &mut [f64], variances: &[f64]) {
        let wide = variances.iter().enumerate().filter(|(_, variance)| **variance > NARROW);
        let wide: Vec<_> =
            wide.map(|(row, &variance)| (row, wide_log_odds(means[row], variance))).collect();
        let weights = &*NORMAL_WEIGHTS;
        dispatch!(|simd| map_pairs(
            simd,
            means,
            variances,
            #[inline(always)]
            |mean, variance| narrow_log_odds(mean, variance, weights)
        ));
        wide.into_iter().for_each(|(row, log_odds)| means[row] = log_odds);
    }

    #[inline(always)]
    fn probit_log_odds<S: Lanes>(mean: Pack<S>, variance: Pack<S>) -> Pack<S> {
        mean / (variance * (PI / 8.0) + 1.0).sqrt()
    }
}

/// Up to this variance, σ is smooth on the scale of the Gaussian.
const NARROW: f64 = 1.0;
const NORMAL_SPACING: f64 = 0.75;

/// The standard normal's weights at 0, ±h, ±2h and so on.
static NORMAL_WEIGHTS: LazyLock<[f64; 10]> = LazyLock::new(|| {
    let density: [f64; 10] =
        std::array::from_fn(|node| (-0.5 * (node as f64 * NORMAL_SPACING).powi(2)).exp());
    let total = 2.0 * density.iter().sum::<f64>() - density[0];
    density.map(|density| density / total)
});

/// For μ ≤ 0, E[σ(μ + sz)] = e^μ·E[1/(e^μ + e^(−sz))], and the nodes' e^(−sz) are powers of one number.
#[inline(always)]
fn narrow_log_odds<S: Lanes>(mean: Pack<S>, variance: Pack<S>, weights: &[f64; 10]) -> Pack<S> {
    let (one, low) = (mean.constant(1.0), -mean.abs());
    let (odds, spacing) = (low.exp(), variance.min(mean.constant(NARROW)).sqrt() * NORMAL_SPACING);
    let growth = spacing.exp();
    let (shrinkage, mut above, mut below) = (one / growth, one, one);
    let mut sum = one * weights[0] / (odds + one);
    for &weight in &weights[1..] {
        (above, below) = (above * growth, below * shrinkage);
        let (first, second) = (odds + above, odds + below);
        sum = sum + (first + second) * weight / (first * second);
    }
    let log_odds = (low + (sum / (one - odds * sum)).ln()).min(mean.constant(0.0));
    mean.if_positive(-log_odds, (-mean).if_positive(log_odds, mean))
}

/// The logistic distribution is that of N(0, s²) with s/2 from the Kolmogorov distribution. These
/// are nodes s², evenly spaced in log s, and their weights.
static LOGISTIC_MIXTURE: LazyLock<[(f64, f64); 17]> = LazyLock::new(|| {
    let nodes: [(f64, f64); 17] = std::array::from_fn(|node| {
        let square = (2.0 * (0.18 * node as f64 - 0.68)).exp();
        let term = |k: i32| {
            -(-1.0_f64).powi(k) * f64::from(k * k) * (-0.5 * f64::from(k * k) * square).exp()
        };
        (square, square * (1..40).map(term).sum::<f64>())
    });
    let total: f64 = nodes.iter().map(|(_, weight)| weight).sum();
    nodes.map(|(square, weight)| (square, weight / total))
});

/// E[σ(η)] = E[Φ(μ/√(v + s²))], which the nodes cover while |μ| ≤ v/2. Further out it follows from
/// P(μ, v) = exp(μ + v/2)·P(−μ − v, v).
fn wide_log_odds(mean: f64, variance: f64) -> f64 {
    let low = -mean.abs();
    let (centre, log_tilt) = match low < -variance / 2.0 {
        true => (-low - variance, low + variance / 2.0),
        false => (low, 0.0),
    };
    let scores = LOGISTIC_MIXTURE
        .iter()
        .map(|(square, weight)| (centre / (variance + square).sqrt(), weight));
    let sum: f64 = scores.clone().map(|(score, weight)| weight * normal_cdf(score)).sum();
    let log_sum = if sum > 1e-290 {
        sum.ln()
    } else {
        log_sum_exp(scores.map(|(score, weight)| weight.ln() + log_normal_cdf(score)))
    };
    let log_probability = log_tilt + log_sum;
    let log_odds = (log_probability - (-log_probability.exp()).ln_1p()).min(0.0);
    if mean == 0.0 { 0.0 } else { log_odds.copysign(mean) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::on_every_instruction_set;

    fn by_brute_force(mean: f64, variance: f64) -> f64 {
        let spacing = 0.1 / variance.sqrt().max(1.0);
        let nodes = (-(38.0 / spacing) as i32..=(38.0 / spacing) as i32)
            .map(|node| f64::from(node) * spacing);
        let mass = |sign: f64| {
            let at = |z: f64| {
                (-0.5 * z * z).exp() / (1.0 + (-sign * (mean + variance.sqrt() * z)).exp())
            };
            nodes.clone().map(at).sum::<f64>()
        };
        (mass(1.0) / mass(-1.0)).ln()
    }

    #[test]
    fn the_average_is_accurate_for_any_variance_and_in_the_tails() {
        for variance in [0.0, 1e-9, 0.01, 0.5, 1.0, 1.01, 3.0, 20.0, 400.0, 1e5] {
            let means = [-300.0, -40.0, -9.0, -2.0, -0.3, 0.0, 1e-7, 0.6, 4.0, 15.0, 200.0];
            let expected = means.map(|mean| by_brute_force(mean, variance));
            on_every_instruction_set(|| {
                let mut found = means;
                Logit::average_log_odds(&mut found, &[variance; 11]);
                for (found, expected) in found.iter().zip(expected) {
                    assert!(
                        (found - expected).abs() < 1e-7,
                        "{found} for {expected} at {variance}"
                    );
                }
            });
        }
    }
}
