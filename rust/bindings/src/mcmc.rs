//! Sampling plans and their results.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use bayesfast_core::Result;
use bayesfast_core::diagnostics::{self, Diagnostics};
use bayesfast_core::mcmc::{Plan, Sampled, Sampler};
use ndarray::Ix3;
use numpy::{IntoPyArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::host::{call_back, detached};
use crate::input::{Array, slice};
use crate::output::Floats;

const BETWEEN_REPORTS: Duration = Duration::from_millis(100);

#[derive(FromPyObject)]
pub struct Request {
    draws: usize,
    chains: usize,
    warmup: Option<usize>,
    thin: Option<usize>,
    sampler: String,
    step_size: Option<f64>,
    seed: u64,
    progress: Option<Py<PyAny>>,
}

impl Request {
    pub fn with_plan<T>(&self, run: impl FnOnce(&Plan) -> Result<T>) -> Result<T> {
        let last_report = Mutex::new(Instant::now());
        let progress = |stage: &str, done: usize, total: Option<usize>| {
            let mut last = last_report.lock().unwrap_or_else(PoisonError::into_inner);
            match &self.progress {
                Some(report) if last.elapsed() >= BETWEEN_REPORTS || total == Some(done) => {
                    *last = Instant::now();
                    call_back(|py| report.call1(py, (stage, done, total)).map(drop))
                }
                _ => Ok(()),
            }
        };
        let Self { draws, chains, warmup, thin, step_size, seed, .. } = *self;
        let sampler = Sampler::ALL.into_iter().find(|sampler| sampler.name() == self.sampler);
        run(&Plan { draws, chains, warmup, thin, sampler, step_size, seed, progress: &progress })
    }
}

#[derive(IntoPyObject)]
pub struct Diagnosed<'py> {
    r_hat: Floats<'py>,
    ess_bulk: Floats<'py>,
    ess_tail: Floats<'py>,
    mcse: Floats<'py>,
}

impl<'py> Diagnosed<'py> {
    pub fn new(
        py: Python<'py>,
        Diagnostics { r_hat, ess_bulk, ess_tail, mcse }: Diagnostics,
    ) -> Self {
        let [r_hat, ess_bulk, ess_tail, mcse] =
            [r_hat, ess_bulk, ess_tail, mcse].map(|each| each.into_pyarray(py));
        Self { r_hat, ess_bulk, ess_tail, mcse }
    }
}

#[derive(IntoPyObject)]
pub struct Chains<'py> {
    draws: Floats<'py>,
    diagnostics: Diagnosed<'py>,
    converged: bool,
    sampler: &'static str,
    acceptance_rate: f64,
    thin: usize,
    rows_per_step: f64,
}

impl<'py> Chains<'py> {
    pub fn new(py: Python<'py>, run: Sampled) -> Self {
        let Sampled { converged, acceptance_rate, thin, rows_per_step, .. } = run;
        let (draws, diagnostics) =
            (run.draws.into_pyarray(py), Diagnosed::new(py, run.diagnostics));
        Self {
            draws,
            diagnostics,
            converged,
            sampler: run.sampler.name(),
            acceptance_rate,
            thin,
            rows_per_step,
        }
    }
}

/// R̂, bulk and tail ESS and the MCSE of a C-ordered (chain, draw, parameter) array.
#[pyfunction]
pub fn diagnose<'py>(py: Python<'py>, draws: Array) -> PyResult<Diagnosed<'py>> {
    let (values, shape) = (slice::<f64, Ix3>(&draws)?, draws.shape());
    let (chains, parameters) = (shape[0], shape[2]);
    Ok(Diagnosed::new(py, detached(py, || diagnostics::diagnose(values, chains, parameters))?))
}
