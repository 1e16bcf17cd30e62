//! Leave-one-out densities, and the log-likelihoods that importance sampling starts from.

use bayesfast_core::{classify, with_link};
use ndarray::Ix1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::draws::draws;
use crate::family::Family;
use crate::host::detached;
use crate::input::{Array, Predictors, dataset, slice};
use crate::output::{Floats, Grid, grid, per_row};
use crate::posterior::Gaussian;
use crate::questions::Rows;
use crate::summary::Summary;

/// The total weight of the rows, and the weighted sum of y.
#[pyfunction]
pub fn tally(py: Python, summary: &Summary) -> PyResult<(f64, f64)> {
    let data = detached(py, || summary.0.describe(true))?;
    Ok((data.weight, data.weight * data.target.mean))
}

#[pyfunction]
pub fn leave_out_labels<'py>(
    py: Python<'py>,
    family: &Family,
    posterior: &Gaussian,
    variational: bool,
    rows: Rows,
) -> PyResult<Floats<'py>> {
    rows.with_cases(|cases| {
        per_row(py, cases.data.x.rows(), |out| {
            with_link!(
                family.0,
                L => classify::leave_one_out::<L>(&posterior.0, variational, &cases, out),
                _ => classify::leave_one_out_of_classes(&posterior.0, variational, &cases.data, out)
            )
        })
    })
}

/// A (row, draw) array for the rows from `span.0` up to `span.1`.
#[pyfunction]
pub fn log_likelihoods_of_numbers<'py>(
    py: Python<'py>,
    sampled: (Array, Array),
    x: Predictors,
    y: Array,
    span: (usize, usize),
) -> PyResult<Grid<'py>> {
    let (draws, noise, x) = (draws(&sampled.0)?, slice::<f64, Ix1>(&sampled.1)?, x.table()?);
    let (data, shape) = (dataset(&x, &y, &None)?, (span.1 - span.0, draws.count()));
    grid(py, shape, |out| draws.log_likelihoods(noise, &data, span.0..span.1, out))
}

/// As [`log_likelihoods_of_numbers`], for two classes.
#[pyfunction]
pub fn log_likelihoods_of_labels<'py>(
    py: Python<'py>,
    family: &Family,
    values: Array,
    rows: Rows,
    span: (usize, usize),
) -> PyResult<Grid<'py>> {
    let draws = draws(&values)?;
    let fill = with_link!(
        family.0,
        L => classify::log_likelihoods::<L>,
        _ => return Err(PyValueError::new_err("draws are for two classes only"))
    );
    let shape = (span.1 - span.0, draws.count());
    rows.with_cases(|cases| grid(py, shape, |out| fill(draws, &cases, span.0..span.1, out)))
}
