//! The generative classifier, and the summaries of its classes.

use std::sync::Arc;

use bayesfast_core::discriminant::{self, Covariance, NormalInverseWishart, Output};
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;

use crate::host::detached;
use crate::input::{Array, Predictors, dataset};
use crate::output::{Floats, Grid, filled, from_state, grid, per_row, restored, to_state, vector};

#[pyclass(frozen, module = "bayesfast._core")]
pub struct ClassSummaries(Arc<discriminant::ClassSummaries>);

#[pymethods]
impl ClassSummaries {
    #[new]
    fn new(state: &Bound<PyAny>) -> PyResult<Self> {
        from_state(state).map(Self)
    }

    #[staticmethod]
    fn from_state(state: &Bound<PyAny>, columns: usize) -> PyResult<Self> {
        restored(state, columns).map(|value: discriminant::ClassSummaries| Self(value.into()))
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>,)> {
        Ok((self.to_state(py)?,))
    }

    fn to_state<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_state(py, &self.0)
    }

    #[staticmethod]
    fn from_rows(
        py: Python,
        rows: (Predictors, Array, Option<Array>),
        classes: usize,
        factored: bool,
    ) -> PyResult<Self> {
        let x = rows.0.table()?;
        let data = dataset(&x, &rows.1, &rows.2)?;
        Ok(Self(
            detached(py, || discriminant::ClassSummaries::new(&data, classes, factored))?.into(),
        ))
    }

    #[getter]
    fn factored(&self) -> bool {
        self.0.factored
    }

    #[getter]
    fn weights(&self) -> Vec<f64> {
        self.0.weights()
    }

    fn merged(&self, py: Python, other: &Self) -> PyResult<Self> {
        Ok(Self(detached(py, || self.0.merged(&other.0))?.into()))
    }

    fn rearranged(&self, py: Python, sources: Vec<Option<usize>>) -> PyResult<Self> {
        Ok(Self(detached(py, || self.0.rearranged(&sources))?.into()))
    }

    fn relabelled(&self, sources: Vec<Option<usize>>) -> Self {
        Self(self.0.relabelled(&sources).into())
    }
}

#[pyclass(frozen, module = "bayesfast._core")]
pub struct Discriminant(discriminant::Discriminant);

#[derive(IntoPyObject)]
struct ClassPosterior<'py> {
    count: f64,
    mean_strength: f64,
    df: f64,
    mean: Floats<'py>,
    /// A symmetric matrix row by row, or its diagonal.
    scale: Floats<'py>,
}

#[pymethods]
impl Discriminant {
    #[new]
    fn new(
        py: Python,
        summaries: &ClassSummaries,
        factors: Vec<(usize, usize)>,
        covariance: &str,
    ) -> PyResult<Self> {
        let covariance = match covariance {
            "shared" => Covariance::Shared,
            "diagonal" => Covariance::Diagonal,
            _ => Covariance::PerClass,
        };
        let factors: Vec<_> = factors.into_iter().map(|(start, end)| start..end).collect();
        detached(py, || discriminant::Discriminant::new(summaries.0.clone(), &factors, covariance))
            .map(Self)
    }

    fn log_evidence(&self, py: Python) -> PyResult<f64> {
        detached(py, || self.0.log_evidence())
    }

    #[getter]
    fn tail_df(&self) -> f64 {
        self.0.tail_df()
    }

    #[getter]
    fn share(&self) -> f64 {
        self.0.share
    }

    #[getter]
    fn kept(&self) -> Vec<usize> {
        self.0.kept.clone()
    }

    fn posterior<'py>(&self, py: Python<'py>, class: usize) -> PyResult<ClassPosterior<'py>> {
        if class >= self.0.classes() {
            return Err(PyIndexError::new_err("no such class"));
        }
        let (count, mean_strength, df) = self.0.counts(class);
        let scale = Vec::from(detached(py, || self.0.scale(class))?.data).into_pyarray(py);
        Ok(ClassPosterior { count, mean_strength, df, mean: vector(py, self.0.mean(class)), scale })
    }

    fn predict<'py>(&self, py: Python<'py>, x: Predictors, output: &str) -> PyResult<Grid<'py>> {
        let output = match output {
            "class" => Output::Class,
            "log_odds" => Output::LogOdds,
            "log_probabilities" => Output::LogProbabilities,
            _ => Output::Probabilities,
        };
        let x = x.table()?;
        grid(py, (x.rows(), output.per_row(self.0.classes())), |out| {
            self.0.predict(&x, output, out)
        })
    }

    fn intervals<'py>(&self, py: Python<'py>, x: Predictors, tail: f64) -> PyResult<Grid<'py>> {
        let x = x.table()?;
        grid(py, (x.rows(), 2), |out| self.0.intervals(&x, tail, out))
    }

    /// Means and covariances, each draw after the last.
    #[staticmethod]
    fn sample<'py>(
        py: Python<'py>,
        law: (PyReadonlyArray1<f64>, f64, f64, PyReadonlyArray1<f64>),
        size: usize,
        seed: u64,
    ) -> PyResult<(Floats<'py>, Floats<'py>)> {
        let (mean, scale) = (law.0.as_slice()?, law.3.as_slice()?);
        let law = NormalInverseWishart { mean, mean_strength: law.1, df: law.2, scale };
        let mut means = vec![0.0; size * mean.len()];
        let [covariances] =
            filled(py, (size, scale.len()), |[out]| law.sample(seed, &mut means, out))?;
        Ok((means.into_pyarray(py), covariances))
    }

    fn leave_one_out<'py>(
        &self,
        py: Python<'py>,
        rows: (Predictors, Array, Option<Array>),
    ) -> PyResult<Floats<'py>> {
        let x = rows.0.table()?;
        let data = dataset(&x, &rows.1, &rows.2)?;
        per_row(py, x.rows(), |out| self.0.leave_one_out(&data, out))
    }
}
