//! The Gaussian fit by the chosen method, under a prior that is given or learned.
//!
//! Laplace: N(θ̂, H⁻¹), with log evidence ≈ log p(y | θ̂) + log p(θ̂) + (p/2)log 2π − ½log|H|.

use super::family::with_response;
use super::learning::{self, LEAST_MULTIPLIER};
use super::model::Model;
use super::newton::{Mode, Newton};
use super::prior::Prior;
use super::question::Query;
use super::single::{Likelihood, Response, Sites};
use super::softmax::class_order;
use super::variational::Variational;
use crate::posterior::contrasts;
use crate::{Error, Matrix, Result, Vector, linalg};

/// Laplace and the variational fit agree while no row's log-odds has a variance above this.
const SMALL_VARIANCE: f64 = 0.1;
const MOST_PRIOR_UPDATES: usize = 100;
/// From this price in gradients on, it pays to spare Hessians with [`Sites`].
const DEAR_HESSIAN: f64 = 4.0;
/// A dense Hessian can be that dear from this many parameters on.
const MANY_PARAMETERS: usize = 75;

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
    /// The parameters that the model had before any reduction.
    pub dimension: usize,
}

/// N(mean, (L Lᵀ)⁻¹)
pub struct Solved {
    pub mean: Vector,
    pub lower: Matrix,
    /// Each row's weight in L Lᵀ, if the method kept them.
    pub curvatures: Option<Vec<f64>>,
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
        let (mean, here) = (mode.best_point(), &mode.expansion);
        let last_rise = 0.5 * (&mean - &here.point).dot(&here.gradient);
        Self {
            mean,
            lower: here.lower.clone(),
            curvatures: None,
            log_evidence: here.value + last_rise + prior.log_normalisers(&here.lower),
            variational: false,
            multiplier: 1.0,
            iterations: mode.iterations,
            converged: mode.converged,
        }
    }

    pub fn root(&self) -> Result<Matrix> {
        linalg::inverse_root(&self.lower)
    }
}

impl Solver<'_> {
    pub fn newton<'b>(&'b self, prior: &'b Prior) -> Newton<'b> {
        let Self { model, tolerance, most_iterations, .. } = *self;
        Newton { model, prior, reach: model.reach(), tolerance, most_iterations }
    }

    pub fn solve(&self, prior: &Prior, learn: bool, start: Vector) -> Result<Solved> {
        self.model.ensure_fits()?;
        let family = self.model.reading.family;
        if let Some(fit) =
            with_response!(family, R => self.without_laplace::<R>(prior, learn, &start)?, _ => None)
        {
            return Ok(fit);
        }
        let mut fit = Solved::laplace(&self.newton(prior).run(start)?, prior);
        let mut goes_on = self.goes_on(prior, &fit)?;
        // Where Laplace is poor, so is the precision that it would learn.
        if learn && !goes_on {
            fit = self.learn(prior, fit)?;
            goes_on = fit.multiplier < 1.0 && self.goes_on(prior, &fit)?;
        }
        if !goes_on {
            return Ok(fit);
        }
        match self.variational(prior, learn, &fit)? {
            Some(fit) => Ok(fit),
            None if self.method == Method::Variational => Err(too_collinear()),
            None if learn => self.learn(prior, fit),
            None => Ok(fit),
        }
    }

    /// The variational fit, if this Laplace fit calls for one and it can be found.
    pub fn improved(&self, prior: &Prior, fit: &Solved) -> Result<Option<Solved>> {
        if self.goes_on(prior, fit)? { self.variational(prior, false, fit) } else { Ok(None) }
    }

    /// The variational fit, if it is plain beforehand that Laplace's would not do.
    fn without_laplace<R: Response>(
        &self,
        prior: &Prior,
        learn: bool,
        start: &Vector,
    ) -> Result<Option<Solved>> {
        let small = match self.method {
            Method::Laplace => return Ok(None),
            Method::Auto => SMALL_VARIANCE / R::SCALE.powi(2),
            Method::Variational => 0.0,
        };
        let (Some(sites), Some(bound)) = (self.sites::<R>(prior, learn)?, R::CURVATURE_BOUND)
        else {
            return Ok(None);
        };
        // The largest variance is seldom under one and a half times the mean.
        let promises = |deviations| 1.5 * self.model.mean_variance(&deviations, bound) > small;
        if prior.precision.deviations().is_some_and(promises)
            && let Some(found) = sites.run_cold(start, bound, small)?
        {
            return self.complete(prior, learn, found);
        }
        Ok(None)
    }

    /// `None` if H has too few digits to work with.
    fn variational(&self, prior: &Prior, learn: bool, laplace: &Solved) -> Result<Option<Solved>> {
        let found = with_response!(
            self.model.reading.family,
            R => self.sites::<R>(prior, learn)?.map(|sites| sites.run_from(laplace)).transpose()?,
            _ => None
        );
        match found.map(|found| self.complete(prior, learn, found)).transpose()?.flatten() {
            None => self.iterate(prior, learn, laplace),
            completed => Ok(completed),
        }
    }

    /// What [`Sites`] began, if it can be brought to convergence.
    fn complete(&self, prior: &Prior, learn: bool, fit: Solved) -> Result<Option<Solved>> {
        let fit = if fit.converged { Some(fit) } else { self.iterate(prior, learn, &fit)? };
        Ok(fit.filter(|fit| fit.converged))
    }

    /// `None` where the rows are not at hand, or a Hessian costs little more than a gradient.
    fn sites<'b, R: Response>(
        &'b self,
        prior: &'b Prior,
        learns: bool,
    ) -> Result<Option<Sites<'b, R>>> {
        let Self { model, dimension, most_iterations, .. } = *self;
        let [hessian, gradient] = model.work();
        let pays = self.has_several_paths() && hessian > DEAR_HESSIAN * gradient;
        let Some(cases) = model.source.in_memory().filter(|_| pays) else { return Ok(None) };
        let likelihood = Likelihood::new(cases, model.reading.design(&cases)?);
        // The general iteration's last step is several times shorter than the way that is left.
        // The climbs leave less to slow directions, so a longer step means about the same error.
        let tolerance = 5.0 * self.variational_tolerance();
        Ok(Some(Sites { likelihood, prior, learns, dimension, tolerance, most_iterations }))
    }

    /// Whether the steps can depend on how the rows are held, split or weighted. This must not.
    fn has_several_paths(&self) -> bool {
        self.model.predictors() == 1 && self.dimension >= MANY_PARAMETERS
    }

    /// Fits that take the same steps agree wherever they stop. Others agree only near the optimum.
    fn variational_tolerance(&self) -> f64 {
        let slack = if self.has_several_paths() { 1.0 } else { 100.0 };
        slack * self.tolerance * (self.model.parameters() as f64).sqrt()
    }

    /// Whether a Laplace fit is only the start of a variational one.
    fn goes_on(&self, prior: &Prior, fit: &Solved) -> Result<bool> {
        Ok(match self.method {
            Method::Auto => !prior.has_flat_slopes() && !self.is_accurate(fit)?,
            method => method == Method::Variational,
        })
    }

    /// Whether every row's log-odds has a small variance. Two bounds come first, which on tall data
    /// spare a pass as dear as a Hessian: xᵀSx ≤ Σ cⱼxⱼ², where cⱼ = σⱼ Σₖ|Sⱼₖ|/σₖ.
    fn is_accurate(&self, fit: &Solved) -> Result<bool> {
        let (model, root) = (self.model, fit.root()?);
        let units = model.reading.family.log_odds_per_unit().powi(2);
        let (covariance, reach) = (linalg::gram(&root)?.abs(), model.reach());
        let deviations = covariance.diagonal().map(f64::sqrt);
        let factors = (covariance * deviations.map(f64::recip)).component_mul(&deviations) * units;
        let by_predictor = factors.as_slice().chunks_exact(model.reading.width());
        let largest =
            |column| by_predictor.clone().map(|run: &[f64]| run[column]).fold(0.0, f64::max);
        let factors = Vec::from_iter((0..model.reading.width()).map(largest));
        let bound: f64 =
            factors.iter().zip(&reach).map(|(factor, reach)| factor * reach * reach).sum();
        let is_small = |query| Result::Ok(model.range(&factors, query)?.greatest <= SMALL_VARIANCE);
        if bound <= SMALL_VARIANCE || (model.hessian_price() > 2.0 && is_small(Query::Lengths)?) {
            return Ok(true);
        }
        Ok(model.range(fit.mean.as_slice(), Query::Variances(root))?.greatest <= SMALL_VARIANCE)
    }

    fn iterate(&self, prior: &Prior, learns: bool, start: &Solved) -> Result<Option<Solved>> {
        let Self { model, most_iterations, .. } = *self;
        let order = match model.predictors() + 1 {
            2 => Vec::new(),
            classes => {
                let mean =
                    contrasts::to_classes(start.mean.as_slice(), classes, model.reading.width());
                let root = contrasts::rows_to_classes(&start.root()?, classes);
                class_order(&mean, &root, classes, model.reading.intercept)
            }
        };
        let tolerance = self.variational_tolerance();
        Variational { model, prior, learns, start, order, tolerance, most_iterations }.run()
    }

    /// Repeats the Laplace fit until the multiplier settles, with secant steps in its logarithm.
    fn learn(&self, prior: &Prior, mut fit: Solved) -> Result<Solved> {
        let mut previous = None;
        for _ in 0..MOST_PRIOR_UPDATES {
            let current = prior.times(fit.multiplier);
            let update =
                learning::update(&current, fit.multiplier, &fit.mean, current.trace(&fit.root()?)?);
            let (here, step) = (fit.multiplier.ln(), update.step);
            if step.abs() <= 100.0 * self.tolerance {
                return Ok(fit);
            }
            let secant = |(there, earlier): (f64, f64)| (here - there) / (earlier - step);
            let stretch =
                previous.replace((here, step)).map(secant).filter(|&stretch| stretch > 0.0);
            let step =
                (step * stretch.map_or(1.0, |stretch| stretch.clamp(0.2, 5.0))).clamp(-6.0, 6.0);
            let multiplier = (here + step).exp().max(LEAST_MULTIPLIER);
            let prior = prior.times(multiplier);
            let mode = self.newton(&prior).resume(fit.mean, fit.lower)?;
            let iterations = fit.iterations + mode.iterations;
            fit = Solved { multiplier, iterations, ..Solved::laplace(&mode, &prior) };
        }
        Ok(Solved { converged: false, ..fit })
    }
}

pub fn too_collinear() -> Error {
    Error::Improper(
        "the columns are too nearly collinear for so weak a prior; centre or drop some, or use a \
         stronger prior, such as the default prior_precision=\"weak\""
            .into(),
    )
}
