//! The binary classifiers.

use bayesfast_core::classify::{self, Approximate, Approximation, Cases, Logit, PriorChoice};
use bayesfast_core::prior::checked_mean;
use ndarray::Ix1;
use numpy::{IntoPyArray, PyArrayMethods};
use pyo3::prelude::*;

use crate::host::{detached, raise};
use crate::input::{Array, Predictors, PriorArgument, dataset, optional_values, slice};
use crate::linear::precision;
use crate::mcmc::{Chains, Request};
use crate::output::{Floats, Grid, filled};
use crate::posterior::{Gaussian, draws};

#[pyclass(frozen, eq, eq_int, from_py_object, module = "bayesfast._core")]
#[derive(Clone, Copy, PartialEq)]
pub enum Link {
    Logit,
}

/// Evaluates `$body` with the type `$name` standing for the link.
macro_rules! with_link {
    ($link:expr, $name:ident => $body:expr) => {
        match $link {
            Link::Logit => {
                type $name = Logit;
                $body
            }
        }
    };
}

#[pymethods]
impl Link {
    fn log_odds<'py>(
        &self,
        py: Python<'py>,
        posterior: &Gaussian,
        x: Predictors,
        offset: Option<Array>,
        approximation: &str,
    ) -> PyResult<Floats<'py>> {
        let (x, offset) = (x.table()?, optional_values(&offset)?);
        let approximation = approximation_named(approximation);
        let log_odds = with_link!(self, L => classify::log_odds::<L>);
        filled(py, (x.rows(), 1), |[out]| log_odds(&posterior.0, &x, offset, approximation, out))
            .map(|[out]| out)
    }

    fn log_odds_of_draws<'py>(
        &self,
        py: Python<'py>,
        values: Array,
        x: Predictors,
        offset: Option<Array>,
        approximation: &str,
    ) -> PyResult<Floats<'py>> {
        let approximation = approximation_named(approximation);
        let (draws, x, offset) = (draws(&values)?, x.table()?, optional_values(&offset)?);
        let log_odds = with_link!(self, L => classify::log_odds_of_draws::<L>);
        filled(py, (x.rows(), 1), |[out]| log_odds(draws, &x, offset, approximation, out))
            .map(|[out]| out)
    }
}

fn approximation_named(name: &str) -> Approximation {
    match name {
        "probit" => Approximation::Probit,
        "plugin" => Approximation::Plugin,
        _ => Approximation::Exact,
    }
}

/// The two classes' probabilities for each of the log-odds.
#[pyfunction]
pub fn probabilities<'py>(py: Python<'py>, log_odds: Array) -> PyResult<Grid<'py>> {
    let log_odds = slice::<f64, Ix1>(&log_odds)?;
    let shape = (log_odds.len(), 2);
    filled(py, shape, |[out]| classify::probabilities(log_odds, out))?[0].reshape(shape)
}

#[derive(IntoPyObject)]
pub struct Fit<'py> {
    gaussian: Gaussian,
    log_evidence: f64,
    prior_precision: Floats<'py>,
    iterations: usize,
    converged: bool,
    chains: Option<Chains<'py>>,
}

#[pyclass(frozen, module = "bayesfast._core")]
pub struct Classifier(classify::Classifier, Link);

#[pymethods]
impl Classifier {
    #[new]
    fn new(
        link: Link,
        design: (usize, bool, bool),
        prior: (PriorArgument, Option<PriorArgument>),
        search: (f64, usize),
    ) -> PyResult<Self> {
        let ((columns, intercept, standardize), (prior_mean, prior_precision)) = (design, prior);
        let (tolerance, most_iterations) = search;
        let prior_mean = checked_mean(prior_mean.0, columns).map_err(raise)?;
        let prior = precision(prior_precision, columns, "prior_precision")?
            .map_or(PriorChoice::Weak, PriorChoice::Given);
        Ok(Self(
            classify::Classifier {
                intercept,
                prior_mean,
                prior,
                standardize,
                tolerance,
                most_iterations,
            },
            link,
        ))
    }

    fn fit<'py>(
        &self,
        py: Python<'py>,
        data: (Predictors, Array, Option<Array>, Option<Array>),
        request: Option<Request>,
    ) -> PyResult<Fit<'py>> {
        let (x, y, weights, offset) = data;
        let x = x.table()?;
        let cases =
            Cases::new(dataset(&x, &y, &weights)?, optional_values(&offset)?).map_err(raise)?;
        let (fit, sampled) = detached(py, || {
            with_link!(self.1, L => match &request {
                None => Ok((self.0.approximate::<L>(cases)?, None)),
                Some(request) => request.with_plan(|plan| self.0.sample::<L>(cases, plan)).map(|(fit, run)| (fit, Some(run))),
            })
        })?;
        let Approximate { gaussian, log_evidence, prior_precision, iterations, converged } = fit;
        let (gaussian, prior_precision) =
            (Gaussian(gaussian.into()), prior_precision.into_pyarray(py));
        let chains = sampled.map(|sampled| Chains::new(py, sampled));
        Ok(Fit { gaussian, log_evidence, prior_precision, iterations, converged, chains })
    }
}
