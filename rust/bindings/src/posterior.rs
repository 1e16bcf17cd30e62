//! Gaussians and draws over the coefficients.

use std::sync::Arc;

use bayesfast_core::posterior::{self, Draws};
use ndarray::Ix2;
use numpy::{PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::host::{attached, detached, raise};
use crate::input::{Array, Predictors, slice};
use crate::output::{Floats, Grid, filled, from_state, symmetric, to_state, vector};

#[pyclass(frozen, module = "bayesfast._core")]
pub struct Gaussian(pub Arc<posterior::Gaussian>);

#[pymethods]
impl Gaussian {
    #[getter]
    fn parameters(&self) -> usize {
        self.0.parameters()
    }

    fn mean<'py>(&self, py: Python<'py>) -> Floats<'py> {
        vector(py, self.0.mean())
    }

    fn deviations<'py>(&self, py: Python<'py>) -> PyResult<Floats<'py>> {
        Ok(vector(py, detached(py, || self.0.deviations())?))
    }

    fn covariance<'py>(&self, py: Python<'py>) -> PyResult<Grid<'py>> {
        symmetric(py, detached(py, || self.0.covariance())?)
    }

    /// Turns rows of standard normals into draws, in place.
    fn colour(&self, normals: Grid) -> PyResult<()> {
        let mut writable = normals.try_readwrite()?;
        let values = writable.as_slice_mut()?;
        match normals.shape()[0] {
            1 => attached(|| self.0.colour(values)),
            _ => detached(normals.py(), || self.0.colour(values)),
        }
    }

    fn predict<'py>(&self, py: Python<'py>, x: Predictors) -> PyResult<Floats<'py>> {
        let x = x.table()?;
        filled(py, (x.rows(), 1), |[means]| self.0.predict(&x, means)).map(|[means]| means)
    }

    /// Each row's mean, and `factor` times the root of its variance plus `added_variance`.
    fn predict_with_scale<'py>(
        &self,
        py: Python<'py>,
        x: Predictors,
        added_variance: f64,
        factor: f64,
    ) -> PyResult<[Floats<'py>; 2]> {
        let x = x.table()?;
        filled(py, (x.rows(), 1), |outputs| {
            self.0.predict_with_scale(&x, outputs, added_variance, factor)
        })
    }

    fn joint<'py>(&self, py: Python<'py>, x: Predictors) -> PyResult<Grid<'py>> {
        let x = x.table()?;
        symmetric(py, detached(py, || self.0.joint(&x))?)
    }

    /// The Gaussian of the combinations that the rows of `weights` give.
    fn combine(&self, py: Python, weights: Array) -> PyResult<Self> {
        let weights = slice::<f64, Ix2>(&weights)?;
        Ok(Self(detached(py, || self.0.combine(weights))?.into()))
    }

    fn to_state<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_state(py, &self.0)
    }

    #[staticmethod]
    fn from_state(state: &Bound<PyAny>) -> PyResult<Self> {
        from_state(state).map(Self)
    }
}

/// Borrows a (draw, parameter) array.
pub fn draws<'a>(array: &'a Array) -> PyResult<Draws<'a>> {
    Draws::new(slice::<f64, Ix2>(array)?, array.shape()[1]).map_err(raise)
}

/// The linear predictor of each row under each draw.
#[pyfunction]
pub fn predict_draws<'py>(py: Python<'py>, values: Array, x: Predictors) -> PyResult<Grid<'py>> {
    let (draws, x) = (draws(&values)?, x.table()?);
    let shape = (x.rows(), draws.count());
    filled(py, shape, |[out]| draws.predict(&x, out))?[0].reshape(shape)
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
    let shape = (x.rows(), 2);
    filled(py, shape, |[out]| draws.intervals(&x, tail, out))?[0].reshape(shape)
}
