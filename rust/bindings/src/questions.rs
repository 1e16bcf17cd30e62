//! A classifier's questions and their answers, as objects that can travel to batches and workers.

use bayesfast_core::Result;
use bayesfast_core::classify::{self, Cases, Source};
use pyo3::prelude::*;

use crate::host::{call_back, detached, raise};
use crate::input::{Array, Predictors, dataset, optional_values};
use crate::output::{from_state, to_state};

/// X, the class indices, the weights and the offsets.
#[derive(FromPyObject)]
pub struct Rows<'py>(Predictors<'py>, Array<'py>, Option<Array<'py>>, Option<Array<'py>>);

impl Rows<'_> {
    pub fn with_cases<T>(&self, work: impl FnOnce(Cases) -> PyResult<T>) -> PyResult<T> {
        let x = self.0.table()?;
        work(Cases::new(dataset(&x, &self.1, &self.2)?, optional_values(&self.3)?).map_err(raise)?)
    }
}

/// Rows that a Python function reaches.
pub struct Remote(pub Py<PyAny>);

impl Source for Remote {
    fn ask(&self, question: classify::Question) -> Result<classify::Answer> {
        call_back(|py| {
            Ok(self.0.bind(py).call1((Question(question),))?.cast::<Answer>()?.get().0.clone())
        })
    }
}

#[pyclass(frozen, module = "bayesfast._core")]
pub struct Question(classify::Question);

#[pymethods]
impl Question {
    #[new]
    fn new(state: &Bound<PyAny>) -> PyResult<Self> {
        from_state(state).map(Self)
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>,)> {
        Ok((to_state(py, &self.0)?,))
    }

    fn answer(&self, py: Python, rows: Rows) -> PyResult<Answer> {
        rows.with_cases(|cases| detached(py, || self.0.answer(&cases))).map(Answer)
    }
}

#[pyclass(frozen, module = "bayesfast._core")]
pub struct Answer(classify::Answer);

#[pymethods]
impl Answer {
    #[new]
    fn new(state: &Bound<PyAny>) -> PyResult<Self> {
        from_state(state).map(Self)
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>,)> {
        Ok((to_state(py, &self.0)?,))
    }

    fn __add__(&self, py: Python, other: &Self) -> PyResult<Self> {
        detached(py, || self.0.clone().merged(other.0.clone())).map(Self)
    }
}
