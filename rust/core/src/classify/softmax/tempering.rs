//! Trading some of a very wide Gaussian for a temperature: E[lse(η + τz)] ≈ T·lse(η/T).
//!
//! log Σ exp η is the mean of max(η + Gumbel noise), less a constant. Independent N(0, τ²) noise on
//! each logit is like widening that noise T-fold, where (T² − 1)π²/6 = τ².
//!
//! Beside a standard deviation of 50, softmax is a step. Fixed points would then hit or miss its
//! curvature by luck, and a variational fit would never settle.

#![allow(clippy::needless_range_loop)] // several arrays are indexed in step

use std::f64::consts::PI;

use crate::kernels::{Lanes, Pack};

/// The share of an isotropic variance that is traded, less a variance that points resolve unaided.
const SHARE: f64 = 0.2;
const RESOLVED: f64 = 2.0;

/// τ², given the row-major factor L of the covariance of the differences Bη from the first class.
/// It stays under the least variance in any direction, which is at least 1/‖BᵀL⁻ᵀL⁻¹B‖.
#[inline(always)]
pub fn traded_variance<S: Lanes>(
    lower: &[Pack<S>],
    solved: &mut [Pack<S>],
    classes: usize,
) -> Pack<S> {
    let (zero, one) = (lower[0].constant(0.0), lower[0].constant(1.0));
    let mut squares = zero;
    for class in 0..classes {
        for row in 1..classes {
            let mut rest = one * (f64::from(class == row) - f64::from(class == 0));
            for known in 1..row {
                rest = rest - lower[row * classes + known] * solved[class * classes + known];
            }
            solved[class * classes + row] = rest / lower[row * classes + row];
        }
        for other in 0..=class {
            let mut product = zero;
            for row in 1..classes {
                product =
                    solved[class * classes + row].mul_add(solved[other * classes + row], product);
            }
            squares = squares + product * product * if other < class { 2.0 } else { 1.0 };
        }
    }
    let share = (SHARE * ((classes - 1) as f64).sqrt()).min(0.9);
    let traded = one * share / squares.sqrt() - RESOLVED;
    traded.if_positive(traded, zero)
}

#[inline(always)]
pub fn temperature<S: Lanes>(traded_variance: Pack<S>) -> Pack<S> {
    (traded_variance * (6.0 / (PI * PI)) + 1.0).sqrt()
}
