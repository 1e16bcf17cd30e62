//! Draws of the coefficients, applied to new rows.

use bayesfast_core::posterior::{self, Draws, Mixture};
use ndarray::{Ix1, Ix2};
use numpy::PyUntypedArrayMethods;
use pyo3::prelude::*;

use crate::host::{detached, raise};
use crate::input::{Array, Predictors, slice};
use crate::output::{Floats, Grid, grid, per_row};
use crate::posterior::Gaussian;

/// Borrows a (draw, parameter) array.
pub fn draws<'a>(array: &'a Array) -> PyResult<Draws<'a>> {
    Draws::new(slice::<f64, Ix2>(array)?, array.shape()[1]).map_err(raise)
}

/// The linear predictor of each row under each draw.
#[pyfunction]
pub fn predict_draws<'py>(py: Python<'py>, values: Array, x: Predictors) -> PyResult<Grid<'py>> {
    let (draws, x) = (draws(&values)?, x.table()?);
    grid(py, (x.rows(), draws.count()), |out| draws.predict(&x, out))
}

/// The central interval of each row's linear predictor.
#[pyfunction]
pub fn quantiles_of_draws<'py>(
    py: Python<'py>,
    values: Array,
    x: Predictors,
    tail: f64,
) -> PyResult<Grid<'py>> {
    let (draws, x) = (draws(&values)?, x.table()?);
    grid(py, (x.rows(), 2), |out| draws.intervals(&x, tail, out))
}

fn mixture<'a>((values, noise): &'a (Array, Array)) -> PyResult<Mixture<'a>> {
    Mixture::new(draws(values)?, slice::<f64, Ix1>(noise)?).map_err(raise)
}

/// The Gaussian with the mean and covariance of a (draw, parameter) array.
#[pyfunction]
pub fn gaussian_of_draws(
    py: Python,
    values: Array,
    mean: Array,
    intercept: bool,
) -> PyResult<Gaussian> {
    let (values, mean) = (slice::<f64, Ix2>(&values)?, slice::<f64, Ix1>(&mean)?);
    Ok(Gaussian(detached(py, || posterior::gaussian_of_draws(values, mean, intercept))?.into()))
}

#[pyfunction]
pub fn mixture_intervals<'py>(
    py: Python<'py>,
    sampled: (Array, Array),
    x: Predictors,
    tail: f64,
) -> PyResult<Grid<'py>> {
    let (mixture, x) = (mixture(&sampled)?, x.table()?);
    grid(py, (x.rows(), 2), |out| mixture.intervals(&x, tail, out))
}

#[pyfunction]
pub fn mixture_log_densities<'py>(
    py: Python<'py>,
    sampled: (Array, Array),
    x: Predictors,
    observed: Array,
) -> PyResult<Floats<'py>> {
    let (mixture, x, observed) = (mixture(&sampled)?, x.table()?, slice::<f64, Ix1>(&observed)?);
    per_row(py, x.rows(), |out| mixture.log_densities(&x, observed, out))
}
