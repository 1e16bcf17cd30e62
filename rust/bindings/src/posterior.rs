//! A Gaussian over the coefficients.

use std::sync::Arc;

use bayesfast_core::posterior;
use ndarray::Ix2;
use numpy::{PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::host::{attached, detached};
use crate::input::{Array, Predictors, slice};
use crate::output::{Floats, Grid, filled, per_row, restored, symmetric, to_state, vector};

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
        per_row(py, x.rows(), |means| self.0.predict(&x, means))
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
    fn from_state(state: &Bound<PyAny>, columns: usize) -> PyResult<Self> {
        restored(state, columns).map(|value: posterior::Gaussian| Self(value.into()))
    }
}
