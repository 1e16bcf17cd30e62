//! The predictive of a sampled regression: p(y | x) = mean over draws of N(y; xᵀβ, σ²).

use std::f64::consts::TAU;

use super::Draws;
use crate::data::Table;
use crate::kernels::{dispatch, dot, map_pairs};
use crate::special::{normal_cdf, normal_quantile};
use crate::{Result, ensure};

pub struct Mixture<'a> {
    draws: Draws<'a>,
    /// 1/σ for each draw.
    inverses: Vec<f64>,
    noise_variance: f64,
}

impl<'a> Mixture<'a> {
    pub fn new(draws: Draws<'a>, noise_scales: &[f64]) -> Result<Self> {
        ensure!(noise_scales.len() == draws.count(), "each draw needs one noise sd");
        let inverses = noise_scales.iter().map(|scale| scale.recip()).collect();
        let noise_variance = dot(noise_scales, noise_scales) / draws.count() as f64;
        Ok(Self { draws, inverses, noise_variance })
    }

    /// The standard deviation of a new observation at each row.
    pub fn deviations(&self, x: &Table, out: &mut [f64]) -> Result<()> {
        self.draws.map_rows(x, out, |_, means, out| out[0] = self.centre(means).1)
    }

    /// For each row, the quantiles of a new observation that leave `tail` below and above.
    pub fn intervals(&self, x: &Table, tail: f64, out: &mut [f64]) -> Result<()> {
        self.draws.map_rows(x, out, |_, means, out| {
            let (centre, deviation) = self.centre(means);
            out[0] = centre + self.lower_quantile(means, tail, deviation);
            means.iter_mut().for_each(|mean| *mean = -*mean);
            out[1] = centre - self.lower_quantile(means, tail, deviation);
        })
    }

    pub fn log_densities(&self, x: &Table, observed: &[f64], out: &mut [f64]) -> Result<()> {
        x.ensure_one_per_row("y", observed.len())?;
        self.draws
            .map_rows(x, out, |row, means, out| out[0] = self.log_density(means, observed[row]))
    }

    /// Subtracts the means' own mean; gives it and the mixture's standard deviation.
    fn centre(&self, means: &mut [f64]) -> (f64, f64) {
        let (first, count) = (means[0], means.len() as f64);
        let centre = first + means.iter().map(|mean| mean - first).sum::<f64>() / count;
        means.iter_mut().for_each(|mean| *mean -= centre);
        (centre, (dot(means, means) / count + self.noise_variance).sqrt())
    }

    /// Overwrites the means.
    fn log_density(&self, means: &mut [f64], point: f64) -> f64 {
        let mut nearest = f64::INFINITY;
        for (mean, inverse) in means.iter_mut().zip(&self.inverses) {
            *mean = 0.5 * ((point - *mean) * inverse).powi(2);
            nearest = if *mean < nearest { *mean } else { nearest };
        }
        dispatch!(|simd| map_pairs(
            simd,
            means,
            &self.inverses,
            #[inline(always)]
            |distance, inverse| (distance.constant(nearest) - distance).exp() * inverse
        ));
        (means.iter().sum::<f64>() / (means.len() as f64 * TAU.sqrt())).ln() - nearest
    }

    /// Newton's method on the normal score of the distribution function, which is nearly straight.
    fn lower_quantile(&self, means: &[f64], tail: f64, deviation: f64) -> f64 {
        // Cantelli's inequality brackets the quantile.
        let (mut low, mut high) = (-deviation / tail.sqrt(), deviation);
        let (wanted, mut scratch) = (normal_quantile(tail), means.to_vec());
        let mut point = wanted * deviation;
        for _ in 0..200 {
            let each = means.iter().zip(&self.inverses);
            let below = each.map(|(mean, inverse)| normal_cdf((point - mean) * inverse));
            let score = normal_quantile(below.sum::<f64>() / means.len() as f64);
            *(if score < wanted { &mut low } else { &mut high }) = point;
            scratch.copy_from_slice(means);
            let slope = (self.log_density(&mut scratch, point) + 0.5 * score * score).exp();
            let next = point + (wanted - score) / (slope * TAU.sqrt());
            let is_bracketed = (low..=high).contains(&next);
            // The step squares the error that is left.
            if is_bracketed && (wanted - score).abs() < 1e-4 {
                return next;
            }
            point = if is_bracketed { next } else { 0.5 * (low + high) };
        }
        point
    }
}
