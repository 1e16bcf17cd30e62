//! The predictive of a sampled regression: p(y | x) = mean over draws of N(y; xᵀβ, σ²).

use std::f64::consts::TAU;

use super::{Covariance, Draws, Gaussian, ensure_finite};
use crate::data::Table;
use crate::kernels::{Lanes, Pack, add_scaled, all_finite, dispatch, dot, map_pairs};
use crate::special::{normal_probabilities, normal_quantile};
use crate::{Matrix, Result, Vector, ensure, ensure_room, linalg};

/// With this many draws for each parameter, a square root of their covariance is worth finding.
const DRAWS_TO_COMPRESS: usize = 8;
/// A last step of at most this share of the least σ leaves an error of about its cube.
const SHORT_STEP: f64 = 0.03;

/// The Gaussian with the covariance of `draws`, one after another, about their `mean`. It gives
/// the variance at a new row without a product for every draw.
pub fn gaussian_of_draws(draws: &[f64], mean: &[f64], intercept: bool) -> Result<Gaussian> {
    let size = mean.len();
    ensure!(size > 0 && draws.len().is_multiple_of(size), "each draw needs {size} parameters");
    let count = draws.len() / size;
    ensure_room(1.2 * draws.len() as f64, || "the covariance of the draws".into())?;
    let mut root = Matrix::from_column_slice(size, count, draws);
    root.as_mut_slice().chunks_exact_mut(size).for_each(|draw| add_scaled(draw, -1.0, mean));
    if count >= DRAWS_TO_COMPRESS * size {
        let mut lower = linalg::zeros(size, size);
        // In reverse order, a lower factor is an upper one, which halves the work for each row.
        root.as_mut_slice().reverse();
        linalg::absorb_columns(&mut lower, root.as_mut_slice())?;
        lower.as_mut_slice().reverse();
        root = lower;
    }
    root *= (count as f64).sqrt().recip();
    let origin = Vector::zeros(size - usize::from(intercept));
    Ok(Gaussian::new(origin, Vector::from_column_slice(mean), Covariance::Root { root }))
}

pub struct Mixture<'a> {
    draws: Draws<'a>,
    /// 1/σ for each draw, and the greatest of them.
    inverses: Vec<f64>,
    sharpest: f64,
    noise_variance: f64,
}

impl<'a> Mixture<'a> {
    pub fn new(draws: Draws<'a>, noise_scales: &[f64]) -> Result<Self> {
        ensure!(noise_scales.len() == draws.count(), "each draw needs one noise sd");
        let inverses = noise_scales.iter().map(|scale| scale.recip()).collect();
        let sharpest = dispatch!(|simd| least(simd, noise_scales)).recip();
        let noise_variance = dot(noise_scales, noise_scales) / draws.count() as f64;
        Ok(Self { draws, inverses, sharpest, noise_variance })
    }

    /// For each row, the quantiles of a new observation that leave `tail` below and above.
    pub fn intervals(&self, x: &Table, tail: f64, out: &mut [f64]) -> Result<()> {
        self.draws.map_rows(x, out, |_, means, out| {
            let (centre, deviation) = self.centre(means);
            out[0] = centre + self.lower_quantile(means, tail, deviation);
            dispatch!(|_simd| means.iter_mut().for_each(|mean| *mean = -*mean));
            out[1] = centre - self.lower_quantile(means, tail, deviation);
        })?;
        ensure_finite(all_finite(out), x)
    }

    pub fn log_densities(&self, x: &Table, observed: &[f64], out: &mut [f64]) -> Result<()> {
        x.ensure_one_per_row("y", observed.len())?;
        self.draws
            .map_rows(x, out, |row, means, out| out[0] = self.log_density(means, observed[row]))?;
        ensure_finite(all_finite(out), x)
    }

    /// Subtracts the means' own mean; gives it and the mixture's standard deviation.
    fn centre(&self, means: &mut [f64]) -> (f64, f64) {
        let first = means[0];
        let [offset] = dispatch!(|simd| self.average(
            simd,
            means,
            #[inline(always)]
            |mean, _| [mean - first]
        ));
        let centre = first + offset;
        dispatch!(|_simd| means.iter_mut().for_each(|mean| *mean -= centre));
        (centre, (dot(means, means) / means.len() as f64 + self.noise_variance).sqrt())
    }

    /// Overwrites the means.
    fn log_density(&self, means: &mut [f64], point: f64) -> f64 {
        dispatch!(|simd| {
            map_pairs(
                simd,
                means,
                &self.inverses,
                #[inline(always)]
                |mean, inverse| ((mean - point) * inverse) * ((mean - point) * inverse) * 0.5,
            );
            let nearest = least(simd, means);
            let [density] = self.average(
                simd,
                means,
                #[inline(always)]
                |distance, inverse| [(distance.constant(nearest) - distance).exp() * inverse],
            );
            (density / TAU.sqrt()).ln() - nearest
        })
    }

    /// Chebyshev's method on the normal score of the distribution function, which is nearly straight.
    fn lower_quantile(&self, means: &[f64], tail: f64, deviation: f64) -> f64 {
        // Cantelli's inequality brackets the quantile.
        let (mut low, mut high) = (-deviation / tail.sqrt(), deviation);
        let wanted = normal_quantile(tail);
        let mut point = wanted * deviation;
        for _ in 0..200 {
            let [below, density, density_slope] = self.distribution(means, point);
            let score = normal_quantile(below);
            if (wanted - score).abs() < 1e-8 {
                break;
            }
            *(if score < wanted { &mut low } else { &mut high }) = point;
            let slope = density * (0.5 * score * score).exp();
            let step = (wanted - score) / slope;
            let bend = step * (density_slope / density + score * slope);
            let next = point + step * (1.0 - 0.5 * bend.clamp(-1.0, 1.0));
            // Far from every draw, exp stops at its floor and the derivatives mean nothing.
            let is_sound = score > -30.0 && (low..=high).contains(&next);
            if is_sound && step.abs() * self.sharpest < SHORT_STEP {
                return next;
            }
            point = if is_sound { next } else { 0.5 * (low + high) };
        }
        point
    }

    /// The distribution function, and √(2π) times its first two derivatives.
    fn distribution(&self, means: &[f64], point: f64) -> [f64; 3] {
        dispatch!(|simd| self.average(
            simd,
            means,
            #[inline(always)]
            |mean, inverse| {
                let score = (mean.constant(point) - mean) * inverse;
                let density = (score * score * -0.5).exp() * inverse;
                [normal_probabilities(score)[0], density, -(density * score * inverse)]
            }
        ))
    }

    /// The mean over the draws of `terms` of each one's value and 1/σ.
    #[inline(always)]
    fn average<S: Lanes, const COUNT: usize>(
        &self,
        simd: S,
        values: &[f64],
        terms: impl Fn(Pack<S>, Pack<S>) -> [Pack<S>; COUNT],
    ) -> [f64; COUNT] {
        let ((whole, tail), zero) = (S::as_simd_f64s(values), Pack::splat(simd, 0.0));
        let (inverses, last) = S::as_simd_f64s(&self.inverses);
        let last = zero.with(simd.partial_load_f64s(last));
        let mut sums = terms(zero.with(simd.partial_load_f64s(tail)), last);
        for sum in &mut sums {
            *sum = last.if_positive(*sum, zero);
        }
        for (&value, &inverse) in whole.iter().zip(inverses) {
            let terms = terms(zero.with(value), zero.with(inverse));
            for index in 0..COUNT {
                sums[index] = sums[index] + terms[index];
            }
        }
        sums.map(|sum| sum.sum() / values.len() as f64)
    }
}

#[inline(always)]
fn least<S: Lanes>(simd: S, values: &[f64]) -> f64 {
    let ((whole, tail), mut least) = (S::as_simd_f64s(values), Pack::splat(simd, f64::INFINITY));
    for &value in whole {
        least = least.min(least.with(value));
    }
    tail.iter().copied().fold(least.least(), f64::min)
}
