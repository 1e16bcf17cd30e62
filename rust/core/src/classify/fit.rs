//! From rows and settings to a posterior.

use super::family::with_response;
use super::model::Model;
use super::prior::Prior;
use super::single::{Likelihood, Posterior};
use super::solver::{Solved, Solver};
use super::streamed::Streamed;
use super::{Family, Method, Source, wide};
use crate::data::ColumnSummary;
use crate::mcmc::{Frame, Plan, Sampled};
use crate::posterior::{Covariance, Gaussian};
use crate::prior::PrecisionRoot;
use crate::{Error, Result, Vector};

/// The weak prior's standard deviation, in log-odds for each unit of a standardised column.
pub const WEAK_DEVIATION: f64 = 2.5;

pub enum PriorChoice {
    Weak,
    Learned,
    Given(PrecisionRoot),
}

pub struct Classifier {
    pub family: Family,
    pub intercept: bool,
    pub prior_mean: Vector,
    pub prior: PriorChoice,
    pub standardize: bool,
    pub method: Method,
    pub tolerance: f64,
    pub most_iterations: usize,
}

/// A Gaussian fit.
pub struct Approximate {
    pub gaussian: Gaussian,
    pub log_evidence: f64,
    pub variational: bool,
    /// One for each column, in the user's units; empty if the prior was given.
    pub prior_precision: Vec<f64>,
    pub class_weights: Vec<f64>,
    pub iterations: usize,
    pub converged: bool,
}

impl Classifier {
    pub fn approximate(&self, source: &dyn Source) -> Result<Approximate> {
        let (model, precision) = self.prepare(source)?;
        if let Some((cases, deviations)) = source.in_memory().zip(precision.deviations())
            && wide::is_better(&model, &deviations)
        {
            let (gaussian, reduced) = wide::fit(self, cases, &model, deviations)?;
            return Ok(self.report(&model, gaussian, &reduced, &precision));
        }
        let fit = self.solver(&model).solve(
            &self.over_parameters(&precision),
            self.learns(),
            model.start(),
        )?;
        Ok(self.finish(&model, &fit, &precision))
    }

    /// A Gaussian fit, and draws from the exact posterior. A learned precision is held fixed.
    pub fn sample(&self, source: &dyn Source, plan: &Plan) -> Result<(Approximate, Sampled)> {
        let (model, precision) = self.prepare(source)?;
        let (solver, prior) = (self.solver(&model), self.over_parameters(&precision));
        let Some(cases) = source.in_memory() else {
            let fit = solver.solve(&prior, self.learns(), model.start())?;
            let sampled = Streamed { model: &model, prior: prior.times(fit.multiplier) }
                .sample(&fit, plan)?;
            return Ok((self.finish(&model, &fit, &precision), sampled));
        };
        model.ensure_fits()?;
        let learned =
            self.learns().then(|| solver.solve(&prior, true, model.start())).transpose()?;
        let multiplier = learned.as_ref().map_or(1.0, |fit| fit.multiplier);
        let (prior, design) = (prior.times(multiplier), model.reading.design(&cases)?);
        let mode = solver.newton(&prior).run(model.start())?;
        let laplace = Solved::laplace(&mode, &prior);
        let improved = match learned {
            Some(fit) => Some(fit),
            None => solver.improved(&prior, &laplace)?,
        };
        let near = improved.as_ref().unwrap_or(&laplace);
        let frame = Frame::from_precision(near.mean.clone(), &near.lower)?;
        let sampled = with_response!(
            self.family,
            R => Posterior::new(&Likelihood::<R>::new(cases, design), &prior, &mode.expansion).sample(frame, plan)?,
            _ => return Err(Error::Invalid("MCMC supports only two classes".into()))
        );
        Ok((self.finish(&model, &Solved { multiplier, ..laplace }, &precision), sampled))
    }

    pub(super) fn solver<'a>(&self, model: &'a Model<'a>) -> Solver<'a> {
        Solver {
            model,
            method: self.method,
            tolerance: self.tolerance,
            most_iterations: self.most_iterations,
            dimension: model.parameters(),
        }
    }

    pub(super) fn learns(&self) -> bool {
        matches!(self.prior, PriorChoice::Learned)
    }

    fn prepare<'a>(&self, source: &'a dyn Source) -> Result<(Model<'a>, PrecisionRoot)> {
        let model = Model::new(source, self.family, self.intercept)?;
        model.ensure_best_intercepts()?;
        let precision = self.precision(&model.survey.columns);
        Ok((model, precision))
    }

    /// The precision of one class's coefficients; a learned one starts from the weak one.
    pub(super) fn precision(&self, columns: &[ColumnSummary]) -> PrecisionRoot {
        if let PriorChoice::Given(precision) = &self.prior {
            return precision.clone();
        }
        // The standard deviation of a rare dummy would leave it with next to no prior.
        let scale = |column: &ColumnSummary| match column {
            _ if !self.standardize => 1.0,
            _ if column.two_valued && !column.spread.is_constant() => {
                column.greatest - column.least
            }
            _ => column.spread.scale(self.intercept),
        };
        let scales = Vector::from_vec(columns.iter().map(scale).collect());
        PrecisionRoot::standardised(
            &scales,
            (self.family.log_odds_per_unit() / WEAK_DEVIATION).powi(2),
        )
    }

    pub(super) fn over_parameters(&self, precision: &PrecisionRoot) -> Prior {
        // All classes share the prior mean, so it drops out of their contrasts.
        let mean = &self.prior_mean * f64::from(self.family.predictors() == 1);
        Prior { flat: usize::from(self.intercept), mean, precision: precision.clone() }
    }

    pub(super) fn finish(
        &self,
        model: &Model,
        fit: &Solved,
        precision: &PrecisionRoot,
    ) -> Approximate {
        let (origin, lower) = (model.reading.origin.clone().into(), fit.lower.clone());
        let gaussian = match self.family {
            Family::Softmax(classes) => {
                let shared = (&self.prior_mean, precision.times(fit.multiplier));
                Gaussian::from_contrasts(origin, classes, (&fit.mean, lower), shared)
            }
            _ => Gaussian::new(origin, fit.mean.clone(), Covariance::Precision { lower }),
        };
        self.report(model, gaussian, fit, precision)
    }

    fn report(
        &self,
        model: &Model,
        gaussian: Gaussian,
        fit: &Solved,
        precision: &PrecisionRoot,
    ) -> Approximate {
        let prior_precision = match (&self.prior, precision) {
            (PriorChoice::Weak | PriorChoice::Learned, PrecisionRoot::Diagonal { root }) => {
                root.iter().map(|root| fit.multiplier * root * root).collect()
            }
            _ => Vec::new(),
        };
        let log_evidence =
            if precision.flat_directions() > 0 { f64::NAN } else { fit.log_evidence };
        let Solved { variational, iterations, converged, .. } = *fit;
        let class_weights = model.survey.class_weights.clone();
        Approximate {
            gaussian,
            log_evidence,
            variational,
            prior_precision,
            class_weights,
            iterations,
            converged,
        }
    }
}
