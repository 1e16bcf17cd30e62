//! From cases and settings to a posterior: the prior, the mode, and then Laplace or MCMC.
//!
//! Laplace: N(θ̂, H⁻¹), with log evidence ≈ log p(y | θ̂) + log p(θ̂) + (p/2)log 2π − ½log|H|.

use super::likelihood::Likelihood;
use super::newton::{Mode, Newton};
use super::target::Posterior;
use super::{Cases, Link, wide};
use crate::data::{ColumnSummary, Design, summarise_columns};
use crate::mcmc::{Plan, Sampled};
use crate::posterior::{Covariance, Gaussian};
use crate::prior::{GaussianPrior, PrecisionRoot};
use crate::{Result, Vector, ensure, ensure_room, linalg};

/// The weak prior's standard deviation, in log-odds for each unit of a standardised column.
const WEAK_DEVIATION: f64 = 2.5;
/// Up to this many columns the primal form is cheap, however few the rows.
const ALWAYS_PRIMAL: usize = 128;

pub enum PriorChoice {
    Weak,
    Given(PrecisionRoot),
}

pub struct Classifier {
    pub intercept: bool,
    pub prior_mean: Vector,
    pub prior: PriorChoice,
    pub standardize: bool,
    pub tolerance: f64,
    pub most_iterations: usize,
}

/// A Gaussian fit.
pub struct Approximate {
    pub gaussian: Gaussian,
    pub log_evidence: f64,
    /// One for each column, in the user's units; empty if the prior was given.
    pub prior_precision: Vec<f64>,
    pub iterations: usize,
    pub converged: bool,
}

/// The cases, read once for their scales.
pub(super) struct Prepared<'a, L> {
    pub likelihood: Likelihood<'a, L>,
    pub columns: Vec<ColumnSummary>,
    class_weights: [f64; 2],
}

impl Classifier {
    pub fn approximate<L: Link>(&self, cases: Cases) -> Result<Approximate> {
        let prepared = Prepared::<L>::new(cases, self.intercept)?;
        let precision = self.precision(&prepared);
        let prior = GaussianPrior { mean: &self.prior_mean, precision: &precision };
        let x = cases.data.x;
        let fit = match precision.deviations().filter(|_| x.columns() > ALWAYS_PRIMAL.max(x.rows()))
        {
            Some(deviations) => wide::laplace(self, &prepared, deviations)?,
            None => laplace(&prepared.likelihood.design, prior, &self.find_mode(&prepared, prior)?),
        };
        Ok(self.with_prior(fit, &precision))
    }

    /// The Laplace fit, and draws from the exact posterior.
    pub fn sample<L: Link>(&self, cases: Cases, plan: &Plan) -> Result<(Approximate, Sampled)> {
        let prepared = Prepared::<L>::new(cases, self.intercept)?;
        let precision = self.precision(&prepared);
        let prior = GaussianPrior { mean: &self.prior_mean, precision: &precision };
        let mode = self.find_mode(&prepared, prior)?;
        let sampled = Posterior::new(&prepared.likelihood, prior, &mode.expansion).sample(plan)?;
        Ok((
            self.with_prior(laplace(&prepared.likelihood.design, prior, &mode), &precision),
            sampled,
        ))
    }

    pub(super) fn find_mode<L: Link>(
        &self,
        prepared: &Prepared<L>,
        prior: GaussianPrior,
    ) -> Result<Mode> {
        let Prepared { likelihood, columns, class_weights: [others, events] } = prepared;
        let (design, weights) = (&likelihood.design, likelihood.cases.data.weights);
        ensure_room(8.0 * (design.width() as f64).powi(2), || {
            format!("a fit of {} columns", columns.len())
        })?;
        let extreme = |(column, origin): (&ColumnSummary, &f64)| {
            (column.greatest - origin).max(origin - column.least)
        };
        let slopes = columns.iter().zip(&design.origin).map(extreme);
        let reach = std::iter::repeat_n(1.0, usize::from(design.ones)).chain(slopes).collect();
        let mut start = Vector::zeros(design.width());
        if design.ones {
            start[0] =
                (events / others).ln() / L::LOG_ODDS_PER_UNIT - likelihood.cases.mean_offset();
        }
        let (tolerance, most_iterations) = (self.tolerance, self.most_iterations);
        let rarer_rows = events.min(*others) / weights.total * weights.counted as f64;
        Newton { likelihood, prior, reach, tolerance, most_iterations }.run(start, rarer_rows)
    }

    fn precision<L: Link>(&self, prepared: &Prepared<L>) -> PrecisionRoot {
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
        let scales = Vector::from_vec(prepared.columns.iter().map(scale).collect());
        PrecisionRoot::standardised(&scales, (L::LOG_ODDS_PER_UNIT / WEAK_DEVIATION).powi(2))
    }

    fn with_prior(&self, mut fit: Approximate, precision: &PrecisionRoot) -> Approximate {
        if let (PriorChoice::Weak, PrecisionRoot::Diagonal { root }) = (&self.prior, precision) {
            fit.prior_precision = root.iter().map(|root| root * root).collect();
        }
        fit
    }
}

impl<'a, L: Link> Prepared<'a, L> {
    pub fn new(cases: Cases<'a>, intercept: bool) -> Result<Self> {
        let data = cases.data;
        ensure!(data.x.rows() > 0, "X has 0 sample(s), but rows of two classes are needed");
        data.weights.ensure_some()?;
        let class_weights = cases.class_weights()?;
        let centred = Design::centred(data.x, None, &data.weights);
        let columns = summarise_columns(&centred, &data)?;
        let design = if intercept {
            centred
        } else {
            Design::about(data.x, false, &vec![0.0; columns.len()])
        };
        Ok(Self { likelihood: Likelihood::new(cases, design), columns, class_weights })
    }
}

pub(super) fn log_evidence(prior: GaussianPrior, mode: &Mode) -> f64 {
    let expansion = &mode.expansion;
    let flat_intercept =
        (expansion.point.len() - prior.mean.len()) as f64 * std::f64::consts::TAU.ln();
    let determinants = prior.precision.log_determinant()
        - linalg::log_determinant(expansion.lower.diagonal().iter().copied());
    expansion.value + 0.5 * (flat_intercept + determinants)
}

fn laplace(design: &Design, prior: GaussianPrior, mode: &Mode) -> Approximate {
    let covariance = Covariance::Precision { lower: mode.expansion.lower.clone() };
    Approximate {
        gaussian: Gaussian::new(design.origin.clone().into(), mode.best_point(), covariance),
        log_evidence: log_evidence(prior, mode),
        prior_precision: Vec::new(),
        iterations: mode.iterations,
        converged: mode.converged,
    }
}
