//! The conjugate model β | γ ~ N(m₀, (γΛ₀)⁻¹), γ ~ Gamma(a₀, b₀).
//!
//! aₙ = a₀ + n/2 (less ½ for each flat direction) and bₙ = b₀ + ½·(penalised sum of squares);
//! β is Student-t with 2aₙ degrees of freedom and scale matrix (bₙ/aₙ)(Λ₀ + XᵀX)⁻¹.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Description;
use super::factor::Factor;
use super::problem::solve_fixed;
use super::summary::Summary;
use super::{LinearPosterior, noninformative};
use crate::posterior::Gaussian;
use crate::prior::{GaussianPrior, Hyperprior, PrecisionRoot};
use crate::{Result, Vector};

pub(super) const REMEDY: &str = "give a proper prior_strength and noise_prior";

#[derive(Clone, Serialize, Deserialize)]
pub struct NormalGamma {
    #[serde(with = "crate::stored")]
    pub prior_mean: Vector,
    /// Λ₀; `None` is the automatic prior.
    pub prior_strength: Option<PrecisionRoot>,
    /// Zeros give p(γ) ∝ 1/γ.
    pub noise_prior: Hyperprior,
}

/// The gamma posterior of the noise precision.
#[derive(Clone, Copy)]
pub(super) struct Noise {
    pub shape: f64,
    pub rate: f64,
}

impl NormalGamma {
    pub(super) fn posterior(
        &self,
        summary: &Summary,
        data: &Description,
        penalised: &mut Option<Arc<Factor>>,
    ) -> Result<LinearPosterior> {
        if self.noise_prior.rate == 0.0 || self.prior_strength.is_none() {
            data.ensure_noise_is_learnable(REMEDY)?;
        }
        let Some(precision) = &self.prior_strength else {
            return noninformative::posterior(self, summary, data);
        };
        self.ensure_proper(precision.flat_directions(), data)?;
        let prior = GaussianPrior { mean: &self.prior_mean, precision };
        let solution = solve_fixed(summary, data, (&prior, 1.0), penalised)?;
        let noise = self.noise(precision.flat_directions(), solution.squares, data);
        let log_evidence = self.log_evidence(noise, solution.log_determinant, data);
        Ok(noise.posterior((solution.finish)(noise.scale(), data), log_evidence))
    }

    pub(super) fn ensure_proper(&self, flat: usize, data: &Description) -> Result<()> {
        data.ensure_spare_rows(self.noise(flat, 0.0, data).shape, REMEDY)
    }

    pub(super) fn noise(&self, flat: usize, squares: f64, data: &Description) -> Noise {
        Noise {
            shape: self.noise_prior.shape + (data.observations() - flat as f64) / 2.0,
            rate: self.noise_prior.rate + squares.max(data.least_residual()) / 2.0,
        }
    }

    /// An improper noise prior is taken at unit density.
    pub(super) fn log_evidence(
        &self,
        noise: Noise,
        log_determinant: f64,
        data: &Description,
    ) -> f64 {
        let log_integral = |shape: f64, rate: f64| libm::lgamma(shape) - shape * rate.ln();
        let Hyperprior { shape, rate } = self.noise_prior;
        let of_prior = if shape > 0.0 && rate > 0.0 { log_integral(shape, rate) } else { 0.0 };
        data.evidence_constant() - 0.5 * log_determinant + log_integral(noise.shape, noise.rate)
            - of_prior
    }
}

impl Noise {
    pub fn scale(&self) -> f64 {
        (self.rate / self.shape).sqrt()
    }

    pub fn posterior(&self, coefficients: Gaussian, log_evidence: f64) -> LinearPosterior {
        LinearPosterior {
            coefficients: coefficients.into(),
            noise_precision: self.shape / self.rate,
            degrees_of_freedom: 2.0 * self.shape,
            noise_gamma: Some((self.shape, self.rate)),
            log_evidence,
            learned: None,
        }
    }
}
