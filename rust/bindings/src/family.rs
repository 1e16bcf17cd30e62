//! The classifiers' likelihoods, and their predictions.

use bayesfast_core::classify::{self, Approximation};
use bayesfast_core::with_link;
use ndarray::Ix1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::draws::draws;
use crate::input::{Array, Predictors, optional_values, slice};
use crate::output::{Floats, Grid, grid, per_row};
use crate::posterior::Gaussian;

#[pyclass(frozen, module = "bayesfast._core")]
pub struct Family(pub classify::Family);

fn binary_only() -> PyErr {
    PyValueError::new_err("log-odds are for two classes only")
}

#[pymethods]
impl Family {
    #[classattr]
    const LOGIT: Self = Self(classify::Family::Logit);
    #[classattr]
    const PROBIT: Self = Self(classify::Family::Probit);

    #[staticmethod]
    fn softmax(classes: usize) -> Self {
        Self(classify::Family::Softmax(classes))
    }

    fn log_odds<'py>(
        &self,
        py: Python<'py>,
        posterior: &Gaussian,
        x: Predictors,
        offset: Option<Array>,
        approximation: &str,
    ) -> PyResult<Floats<'py>> {
        let (x, offset, approximation) =
            (x.table()?, optional_values(&offset)?, named(approximation));
        let log_odds =
            with_link!(self.0, L => classify::log_odds::<L>, _ => return Err(binary_only()));
        per_row(py, x.rows(), |out| log_odds(&posterior.0, &x, offset, approximation, out))
    }

    fn log_odds_of_draws<'py>(
        &self,
        py: Python<'py>,
        values: Array,
        x: Predictors,
        offset: Option<Array>,
    ) -> PyResult<Floats<'py>> {
        let (draws, x, offset) = (draws(&values)?, x.table()?, optional_values(&offset)?);
        let log_odds = with_link!(self.0, L => classify::log_odds_of_draws::<L>, _ => return Err(binary_only()));
        per_row(py, x.rows(), |out| log_odds(draws, &x, offset, out))
    }

    /// Numbers with the signs of `log_odds_of_draws`, given the Gaussian of the draws' moments.
    fn leanings<'py>(
        &self,
        py: Python<'py>,
        values: Array,
        moments: &Gaussian,
        x: Predictors,
        offset: Option<Array>,
    ) -> PyResult<Floats<'py>> {
        let (draws, x, offset) = (draws(&values)?, x.table()?, optional_values(&offset)?);
        let leanings =
            with_link!(self.0, L => classify::leanings::<L>, _ => return Err(binary_only()));
        per_row(py, x.rows(), |out| leanings((draws, &moments.0), &x, offset, out))
    }
}

fn named(approximation: &str) -> Approximation {
    match approximation {
        "probit" => Approximation::Probit,
        "plugin" => Approximation::Plugin,
        _ => Approximation::Exact,
    }
}

/// The two classes' probabilities for each of the log-odds.
#[pyfunction]
pub fn probabilities<'py>(py: Python<'py>, log_odds: Array) -> PyResult<Grid<'py>> {
    let log_odds = slice::<f64, Ix1>(&log_odds)?;
    grid(py, (log_odds.len(), 2), |out| classify::probabilities(log_odds, out))
}

/// Softmax probabilities, averaged over the posterior or at its mean.
#[pyfunction]
pub fn class_probabilities<'py>(
    py: Python<'py>,
    posterior: &Gaussian,
    x: Predictors,
    averaged: bool,
) -> PyResult<Grid<'py>> {
    let x = x.table()?;
    grid(py, (x.rows(), posterior.0.classes()), |out| {
        classify::class_probabilities(&posterior.0, &x, averaged, out)
    })
}

/// The index of each row's most probable class under softmax.
#[pyfunction]
pub fn most_probable_classes<'py>(
    py: Python<'py>,
    posterior: &Gaussian,
    x: Predictors,
) -> PyResult<Floats<'py>> {
    let x = x.table()?;
    per_row(py, x.rows(), |out| classify::most_probable_classes(&posterior.0, &x, out))
}

/// `values` has a row for each class of each draw.
#[pyfunction]
pub fn class_probabilities_of_draws<'py>(
    py: Python<'py>,
    values: Array,
    classes: usize,
    x: Predictors,
) -> PyResult<Grid<'py>> {
    let (draws, x) = (draws(&values)?, x.table()?);
    grid(py, (x.rows(), classes), |out| {
        classify::class_probabilities_of_draws(draws, classes, &x, out)
    })
}
