//! The mergeable summary of rows that every Gaussian-likelihood model is fitted from.

use bayesfast_core::linear;
use pyo3::prelude::*;

use crate::host::detached;
use crate::input::{Array, Predictors, dataset};
use crate::output::{Floats, restored, to_state, vector};

#[pyclass(frozen, module = "bayesfast._core")]
pub struct Summary(pub std::sync::Arc<linear::Summary>);

#[pymethods]
impl Summary {
    #[new]
    fn new(
        py: Python,
        x: Predictors,
        y: Array,
        weights: Option<Array>,
        forgetting: f64,
    ) -> PyResult<Self> {
        let x = x.table()?;
        let data = dataset(&x, &y, &weights)?;
        Ok(Self(detached(py, || linear::Summary::new(&data, forgetting))?.into()))
    }

    #[getter]
    fn weight(&self) -> f64 {
        self.0.weight
    }

    /// The size of one unit of each standardised column.
    fn scales<'py>(&self, py: Python<'py>, intercept: bool) -> PyResult<Floats<'py>> {
        Ok(vector(py, detached(py, || self.0.describe(intercept))?.scales()))
    }

    fn merged(&self, py: Python, later: &Self) -> PyResult<Self> {
        Ok(Self(detached(py, || self.0.merged(&later.0))?.into()))
    }

    fn rearranged(&self, py: Python, sources: Vec<Option<usize>>) -> PyResult<Self> {
        Ok(Self(detached(py, || self.0.rearranged(&sources))?.into()))
    }

    fn to_state<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_state(py, &self.0)
    }

    #[staticmethod]
    fn from_state(state: &Bound<PyAny>, columns: usize) -> PyResult<Self> {
        restored(state, columns).map(|value: linear::Summary| Self(value.into()))
    }
}
