//! Gaussian coefficients under a noise precision γ that is known or learned.
//!
//! Sₙ⁻¹ = S₀⁻¹ + γXᵀX, mₙ = Sₙ(S₀⁻¹m₀ + γXᵀy), and
//! log evidence = −(n/2)log 2π + (n/2)log γ − ½log|S₀Sₙ⁻¹| − (γ/2)·(penalised sum of squares).

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Description;
use super::evidence::{Search, Update};
use super::factor::Factor;
use super::problem::{Solution, solve_fixed, solve_learned};
use super::spectrum::Spectrum;
use super::summary::Summary;
use super::{Learned, LinearPosterior};
use crate::prior::{GaussianPrior, Hyperprior, PrecisionRoot};
use crate::{Result, Vector};

const REMEDY: &str = "give numbers for prior_precision and noise_precision";

#[derive(Clone, Serialize, Deserialize)]
pub struct Ridge {
    #[serde(with = "crate::stored")]
    pub prior_mean: Vector,
    /// Each precision is learned if it is `None`.
    pub prior_precision: Option<PrecisionRoot>,
    pub noise_precision: Option<f64>,
    pub prior_hyperprior: Hyperprior,
    pub noise_hyperprior: Hyperprior,
    pub standardize: bool,
    pub update: Update,
    pub tolerance: f64,
    pub most_iterations: usize,
}

impl Ridge {
    pub(super) fn posterior(
        &self,
        summary: &Summary,
        data: &Description,
        penalised: &mut Option<Arc<Factor>>,
    ) -> Result<LinearPosterior> {
        if let (Some(precision), Some(noise_precision)) =
            (&self.prior_precision, self.noise_precision)
        {
            let prior = GaussianPrior { mean: &self.prior_mean, precision };
            let solution =
                solve_fixed(summary, data, (&prior, noise_precision.recip()), penalised)?;
            return Ok(finish(solution, (noise_precision, 1.0), None, data));
        }
        match self.noise_precision {
            Some(_) => data.ensure_spare_rows(data.weight, REMEDY)?,
            None => data.ensure_noise_is_learnable(REMEDY)?,
        }
        let scales =
            if self.standardize { data.scales() } else { Vector::repeat(summary.columns, 1.0) };
        let isotropic = PrecisionRoot::standardised(&scales, 1.0);
        let precision = self.prior_precision.as_ref().unwrap_or(&isotropic);
        let prior = GaussianPrior { mean: &self.prior_mean, precision };
        let well_scaled = self.standardize && self.prior_precision.is_none();
        let (solution, (maximum, widening)) =
            solve_learned(summary, data, (&prior, well_scaled), |spectrum| {
                if self.noise_precision.is_none() {
                    data.ensure_spare_rows(spectrum.observations, REMEDY)?;
                }
                let search = self.search(spectrum);
                let maximum = search.run();
                let widening = search.widening(&maximum.point, data.varying());
                Ok((maximum.point.log_ratio.exp(), (maximum, widening)))
            })?;
        let noise_precision = maximum.point.noise_precision;
        let standardised = maximum.point.log_ratio.exp() * noise_precision / widening;
        let prior_precision = match self.prior_precision {
            Some(_) => Vec::new(),
            None => scales.iter().map(|scale| standardised * scale * scale).collect(),
        };
        let learned = Learned {
            prior_precision,
            iterations: maximum.iterations,
            converged: maximum.converged,
        };
        Ok(finish(solution, (noise_precision, widening), Some(learned), data))
    }

    fn search<'a>(&self, spectrum: &'a Spectrum) -> Search<'a> {
        Search {
            spectrum,
            prior: self.prior_precision.is_none().then_some(self.prior_hyperprior),
            noise: self.noise_precision.map_or(Ok(self.noise_hyperprior), Err),
            update: self.update,
            tolerance: self.tolerance,
            most_iterations: self.most_iterations,
        }
    }
}

/// The evidence is that before the widening.
fn finish(
    solution: Solution,
    (noise_precision, widening): (f64, f64),
    learned: Option<Learned>,
    data: &Description,
) -> LinearPosterior {
    let fit = data.observations() * noise_precision.ln() - noise_precision * solution.squares;
    let noise_precision = noise_precision / widening;
    let noise_scale = noise_precision.sqrt().recip();
    LinearPosterior {
        log_evidence: data.evidence_constant() + 0.5 * (fit - solution.log_determinant),
        coefficients: (solution.finish)(noise_scale, data).into(),
        noise_precision,
        degrees_of_freedom: f64::INFINITY,
        noise_gamma: None,
        learned,
    }
}
