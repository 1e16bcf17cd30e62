//! The Gaussian fit by the chosen method, under a prior that is given or learned.
//!
//! Laplace: N(θ̂, H⁻¹), with log evidence ≈ log p(y | θ̂) + log p(θ̂) + (p/2)log 2π − ½log|H|.
//! A learned precision iterates α ← (d − α·tr S)/‖m‖² over the coefficients that the prior covers.

use super::model::Model;
use super::newton::{Mode, Newton};
use super::prior::Prior;
use super::question::Query;
use super::variational::Variational;
use crate::{Error, Matrix, Result, Vector, linalg};

/// Laplace and the variational fit agree while no row's log-odds has a variance above this.
const SMALL_VARIANCE: f64 = 0.1;
/// Separated classes would take a learned precision to zero; this is ten times the weak prior's sd.
const LEAST_MULTIPLIER: f64 = 0.01;
const MOST_PRIOR_UPDATES: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    /// Laplace where that is accurate, or where the prior is flat; otherwise variational.
    Auto,
    Laplace,
    Variational,
}

pub struct Solver<'a> {
    pub model: &'a Model<'a>,
    pub method: Method,
    pub tolerance: f64,
    pub most_iterations: usize,
}

/// N(mean, (L Lᵀ)⁻¹)
pub struct Solved {
    pub mean: Vector,
    pub lower: Matrix,
    /// For a variational fit, its lower bound.
    pub log_evidence: f64,
    pub variational: bool,
    /// What the prior's precision was multiplied by.
    pub multiplier: f64,
    pub iterations: usize,
    pub converged: bool,
}

impl Solved {
    pub fn laplace(mode: &Mode, prior: &Prior) -> Self {
        Self {
            mean: mode.best_point(),
            lower: mode.expansion.lower.clone(),
            log_evidence: mode.expansion.value + prior.log_normalisers(&mode.expansion.lower),
            variational: false,
            multiplier: 1.0,
            iterations: mode.iterations,
            converged: mode.converged,
        }
    }

    pub fn root(&self) -> Matrix {
        linalg::invert_lower(&self.lower).transpose()
    }
}

impl Solver<'_> {
    pub fn newton<'b>(&'b self, prior: &'b Prior) -> Newton<'b> {
        let Self { model, tolerance, most_iterations, .. } = *self;
        Newton { model, prior, reach: model.reach(), tolerance, most_iterations }
    }

    pub fn solve(&self, prior: &Prior, learn: bool, start: Vector) -> Result<Solved> {
        self.model.ensure_fits()?;
        let mut fit = Solved::laplace(&self.newton(prior).run(start)?, prior);
        if learn {
            fit = self.learn(prior, fit)?;
        }
        let goes_on = match self.method {
            Method::Auto => !prior.has_flat_slopes() && !self.is_accurate(&fit)?,
            method => method == Method::Variational,
        };
        if !goes_on {
            return Ok(fit);
        }
        match self.variational(prior, &fit)? {
            Some(fit) if learn => self.learn(prior, fit),
            Some(fit) => Ok(fit),
            None if self.method == Method::Auto => Ok(fit),
            None => Err(too_collinear()),
        }
    }

    fn is_accurate(&self, fit: &Solved) -> Result<bool> {
        let (root, reach) = (fit.root(), self.model.reach());
        let small = SMALL_VARIANCE / self.model.reading.family.log_odds_per_unit().powi(2);
        // The columns' ranges bound every variance, which on tall data spares a pass.
        if self.model.predictors() == 1
            && (linalg::gram(&root)?.abs() * &reach).dot(&reach) <= small
        {
            return Ok(true);
        }
        Ok(self.model.range(fit.mean.as_slice(), Query::Variances(root))?.greatest <= small)
    }

    fn variational(&self, prior: &Prior, start: &Solved) -> Result<Option<Solved>> {
        let (model, prior, multiplier) =
            (self.model, &prior.times(start.multiplier), start.multiplier);
        let tolerance = 10.0 * self.tolerance * (model.parameters() as f64).sqrt();
        let search = Variational { model, prior, tolerance, most_iterations: self.most_iterations };
        Ok(search.run(&start.mean, &start.lower)?.map(|(found, steps, converged)| Solved {
            log_evidence: found.bound,
            mean: found.mean,
            lower: found.lower,
            variational: true,
            multiplier,
            iterations: start.iterations + steps,
            converged,
        }))
    }

    /// Refits by the same method until the multiplier settles, with secant steps in its logarithm.
    fn learn(&self, prior: &Prior, mut fit: Solved) -> Result<Solved> {
        let mut previous = None;
        for _ in 0..MOST_PRIOR_UPDATES {
            let (here, step) = (fit.multiplier.ln(), self.prior_step(prior, &fit)?);
            if step.abs() <= 100.0 * self.tolerance {
                return Ok(fit);
            }
            let secant = |(there, earlier): (f64, f64)| (here - there) / (earlier - step);
            let stretch =
                previous.replace((here, step)).map(secant).filter(|&stretch| stretch > 0.0);
            let step =
                (step * stretch.map_or(1.0, |stretch| stretch.clamp(0.2, 5.0))).clamp(-6.0, 6.0);
            fit.multiplier = (here + step).exp().max(LEAST_MULTIPLIER);
            fit = if fit.variational {
                self.variational(prior, &fit)?.ok_or_else(too_collinear)?
            } else {
                let prior = prior.times(fit.multiplier);
                let mode = self.newton(&prior).resume(fit.mean, fit.lower)?;
                let iterations = fit.iterations + mode.iterations;
                Solved { multiplier: fit.multiplier, iterations, ..Solved::laplace(&mode, &prior) }
            };
        }
        Ok(Solved { converged: false, ..fit })
    }

    /// The update's change in the log multiplier. With no signal it stops at half an effective
    /// parameter, since an infinite precision would report every coefficient as 0 ± 0.
    fn prior_step(&self, prior: &Prior, fit: &Solved) -> Result<f64> {
        let covered = prior.covered(fit.mean.len()) as f64;
        let effective = covered - fit.multiplier * prior.trace(&fit.root())?;
        if effective < 1e-9 * covered {
            return Ok(0.0); // the columns are constant, and say nothing of their prior
        }
        let squares = -2.0 * fit.multiplier * prior.log_kernel(fit.mean.as_slice(), &mut []);
        Ok((effective / squares.max(0.5)).max(LEAST_MULTIPLIER / fit.multiplier).ln())
    }
}

pub fn too_collinear() -> Error {
    Error::Improper(
        "the columns are too nearly collinear for so weak a prior; centre or drop some, or use a \
         stronger prior, such as the default prior_precision=\"weak\""
            .into(),
    )
}
