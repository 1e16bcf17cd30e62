//! The joint posterior of ridge regression: β ~ N(m₀, I/α), α ~ Gamma(a, b) and γ ~ Gamma(c, e).
//!
//! With ρ = α/γ and S the penalised sum of squares, β and γ integrate out:
//! p(log ρ | y) ∝ ρᵃ·|I + XᵀX/ρ|^(−½)·(S/2 + bρ + e)^(−n/2 − a − c). A step slice-samples that, at
//! O(d) in the eigenbasis, and draws γ; β is drawn only when it is kept.

use super::driver::{self, Gibbs, Run};
use super::random::{gamma, normal, slice};
use crate::kernels::{add_scaled, dot};
use crate::linear::{Method, Reduced, Settings, Spectrum, Summary};
use crate::mcmc::{Plan, Stream, ensure_draws_fit};
use crate::prior::Hyperprior;
use crate::{Error, Matrix, Result, Vector, ensure, linalg};

/// Smaller eigenvalues, relative to the largest, are rounding.
const LEAST_EIGENVALUE: f64 = 1e-26;

/// A precision, in standard units.
#[derive(Clone, Copy)]
enum Precision {
    Known(f64),
    Learned(Hyperprior),
}

pub fn sample_ridge(summary: &Summary, settings: &Settings, plan: &Plan) -> Result<Run> {
    let Method::Ridge(ridge) = &settings.method else {
        return Err(Error::Invalid("only ridge settings can be sampled".into()));
    };
    summary.ensure_some_rows()?;
    ensure_draws_fit(plan, summary.columns + 1)?;
    let data = summary.describe(settings.intercept)?;
    data.ensure_spare_rows(data.weight, "give weight to some")?;
    let scales = match &ridge.prior_precision {
        Some(given) => given.deviations().ok_or_else(not_diagonal)?.map(f64::recip),
        None if ridge.standardize => data.scales(),
        None => Vector::repeat(summary.columns, 1.0),
    };
    let problem = Reduced::new(summary, data, scales, ridge.prior_mean.clone())?;
    let (unit, known) = (problem.target_scale.powi(2), ridge.prior_precision.as_ref().map(|_| 1.0));
    let prior = Precision::new(known, ridge.prior_hyperprior, unit, "prior_hyperprior")?;
    let noise =
        Precision::new(ridge.noise_precision, ridge.noise_hyperprior, unit, "noise_hyperprior")?;
    let (spectrum, basis) = decompose(&problem)?;
    driver::run(&Sampler { problem, spectrum, basis, prior, noise }, plan)
}

fn not_diagonal() -> Error {
    Error::Invalid(
        "to be sampled, prior_precision must be 'evidence', or a positive number or vector".into(),
    )
}

impl Precision {
    fn new(known: Option<f64>, prior: Hyperprior, unit: f64, name: &str) -> Result<Self> {
        if let Some(known) = known {
            return Ok(Self::Known(known * unit));
        }
        ensure!(
            prior.shape > 0.0 && prior.rate > 0.0,
            "sampling needs a proper prior on each learned precision: give {name}=(shape, rate), \
             both above 0"
        );
        Ok(Self::Learned(Hyperprior { shape: prior.shape, rate: prior.rate / unit }))
    }

    /// The log density of its logarithm.
    fn log_density(self, value: f64) -> f64 {
        match self {
            Self::Known(_) => 0.0,
            Self::Learned(Hyperprior { shape, rate }) => shape * value.ln() - rate * value,
        }
    }
}

/// The spectrum, and its orthonormal directions among the coefficients.
fn decompose(problem: &Reduced) -> Result<(Spectrum, Matrix)> {
    let eigen = linalg::left_singular(&problem.rows.transpose())?;
    let least = LEAST_EIGENVALUE * eigen.values.amax();
    let kept: Vec<_> = (0..eigen.values.len()).filter(|&k| eigen.values[k] > least).collect();
    let (eigenvalues, mut basis) =
        (eigen.values.select_rows(&kept), eigen.vectors.select_columns(&kept));
    let mut directions = linalg::product(&problem.rows, &basis)?;
    linalg::scale_columns(
        &mut directions,
        eigenvalues.map(|value| value.sqrt().recip()).as_slice(),
    );
    // Taking each component off in turn keeps the large ones' rounding out of the small.
    let (mut outside, mut components) = (problem.targets.clone(), Vector::zeros(kept.len()));
    for (component, direction) in components.iter_mut().zip(directions.column_iter()) {
        *component = direction.dot(&outside);
        outside.axpy(-*component, &direction, 1.0);
    }
    // Rounding picks each direction's sign, and the draws of a seed should not hang on that.
    linalg::scale_columns(&mut basis, components.map(f64::signum).as_slice());
    components = components.abs();
    let (residual, observations) =
        (problem.residual + outside.norm_squared(), problem.observations());
    Ok((Spectrum { eigenvalues, components, residual, observations, least_ratio: 0.0 }, basis))
}

struct Sampler {
    problem: Reduced,
    spectrum: Spectrum,
    basis: Matrix,
    prior: Precision,
    noise: Precision,
}

impl Sampler {
    /// γ given ρ, and the log density of log ρ.
    fn given(&self, log_ratio: f64) -> (Precision, f64) {
        let (ratio, half_count) = (log_ratio.exp(), 0.5 * self.spectrum.observations);
        let shrunk = self.spectrum.at(ratio);
        let half_squares = 0.5 * (shrunk.residual + shrunk.penalty);
        let fixed = |noise: f64| {
            let priors = self.noise.log_density(noise) + self.prior.log_density(ratio * noise);
            (Precision::Known(noise), half_count * noise.ln() - noise * half_squares + priors)
        };
        let (noise, log_density) = match (self.prior, self.noise) {
            (_, Precision::Known(noise)) => fixed(noise),
            (Precision::Known(prior), _) => fixed(prior / ratio),
            (Precision::Learned(prior), Precision::Learned(noise)) => {
                let shape = half_count + prior.shape + noise.shape;
                let rate = half_squares + prior.rate * ratio + noise.rate;
                let log_density = prior.shape * log_ratio - shape * rate.ln();
                (Precision::Learned(Hyperprior { shape, rate }), log_density)
            }
        };
        (noise, log_density - 0.5 * shrunk.log_determinant)
    }
}

impl Gibbs for Sampler {
    /// log ρ
    type State = f64;

    fn problem(&self) -> &Reduced {
        &self.problem
    }

    fn hyperparameters(&self) -> Vec<&'static str> {
        match self.prior {
            Precision::Known(_) => vec!["noise_precision"],
            Precision::Learned(_) => vec!["noise_precision", "prior_precision"],
        }
    }

    fn work(&self, _: &f64) -> f64 {
        1000.0 + 20.0 * self.basis.ncols() as f64 + 0.3 * self.basis.len() as f64
    }

    /// Near the highest of what may be several maxima.
    fn start(&self, stream: &mut Stream) -> Result<f64> {
        if let (Precision::Known(prior), Precision::Known(noise)) = (self.prior, self.noise) {
            return Ok((prior / noise).ln());
        }
        let centre = self.spectrum.eigenvalues.iter().fold(1e-20_f64, |most, &x| most.max(x)).ln();
        let grid = (-100..=100).map(|step| centre + f64::from(step));
        let scored =
            grid.map(|point| (self.given(point).1, point)).filter(|pair| pair.0.is_finite());
        Ok(scored.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(centre, |best| best.1) + normal(stream))
    }

    fn step(&self, state: &mut f64, _: bool, stream: &mut Stream) -> Result<()> {
        if !matches!((self.prior, self.noise), (Precision::Known(_), Precision::Known(_))) {
            *state = slice(*state, 2.0, |log_ratio| self.given(log_ratio).1, stream);
        }
        Ok(())
    }

    fn draw(&self, state: &f64, hyper: &mut [f64], stream: &mut Stream) -> (Vec<f64>, f64) {
        let precision = match self.given(*state).0 {
            Precision::Known(precision) => precision,
            Precision::Learned(Hyperprior { shape, rate }) => gamma(shape, stream) / rate,
        };
        let (ratio, noise, columns) = (state.exp(), precision.sqrt().recip(), self.basis.nrows());
        let reported =
            [1.0, ratio].map(|each| each * precision / self.problem.target_scale.powi(2));
        hyper.copy_from_slice(&reported[..hyper.len()]);
        // Where the data leave directions open, start from the prior and replace all the others.
        let (mut draw, is_open) = (vec![0.0; columns], self.basis.ncols() < columns);
        if is_open {
            draw.fill_with(|| noise / ratio.sqrt() * normal(stream));
        }
        for (index, direction) in self.basis.as_slice().chunks_exact(columns).enumerate() {
            let eigenvalue = self.spectrum.eigenvalues[index];
            let mean = eigenvalue.sqrt() * self.spectrum.components[index] / (eigenvalue + ratio);
            let wanted = mean + noise / (eigenvalue + ratio).sqrt() * normal(stream);
            let present = if is_open { dot(direction, &draw) } else { 0.0 };
            add_scaled(&mut draw, wanted - present, direction);
        }
        (draw, noise)
    }
}
