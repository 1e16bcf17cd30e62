//! Sampling plans, their results, and targets written in Python or C.

use std::ffi::{c_int, c_void};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use bayesfast_core::Result;
use bayesfast_core::diagnostics::{self, Diagnostics};
use bayesfast_core::mcmc::{self, Plan, Proposal, Sampled, Sampler, Threading};
use ndarray::{Ix1, Ix2, Ix3};
use numpy::{IntoPyArray, PyUntypedArrayMethods, ToPyArray};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::host::{call_back, detached};
use crate::input::{Array, slice, view};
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

/// A C log density, with either of the signatures that `scipy.integrate.nquad` takes.
#[derive(Clone, Copy)]
enum Compiled {
    Plain(unsafe extern "C" fn(c_int, *mut f64) -> f64),
    WithData(unsafe extern "C" fn(c_int, *mut f64, *mut c_void) -> f64, usize),
}

impl Compiled {
    fn new(capsule: &Bound<PyCapsule>) -> PyResult<Self> {
        let (plain, with_data) = (c"double (int, double *)", c"double (int, double *, void *)");
        if let Ok(function) = capsule.pointer_checked(Some(plain)) {
            // SAFETY: a LowLevelCallable's capsule is named after its function's signature.
            return Ok(Self::Plain(unsafe { std::mem::transmute_copy(&function) }));
        }
        let function = capsule.pointer_checked(Some(with_data)).map_err(|_| {
            PyValueError::new_err(format!(
                "a compiled log_density must have the signature {plain:?} or {with_data:?}"
            ))
        })?;
        // SAFETY: as above.
        Ok(Self::WithData(
            unsafe { std::mem::transmute_copy(&function) },
            capsule.context()?.expose_provenance(),
        ))
    }

    fn call(self, point: &[f64]) -> f64 {
        // The signature lets the function write to its argument, so it gets a copy.
        let (length, mut point) = (point.len() as c_int, point.to_vec());
        // SAFETY: the capsule outlives the run, and the function is given `length` valid numbers.
        unsafe {
            match self {
                Self::Plain(function) => function(length, point.as_mut_ptr()),
                Self::WithData(function, data) => function(
                    length,
                    point.as_mut_ptr(),
                    std::ptr::with_exposed_provenance_mut(data),
                ),
            }
        }
    }
}

/// `log_density` is a capsule or a callable; `proposal(chain, point)` gives a candidate and its
/// Hastings term.
#[pyfunction]
pub fn metropolis_hastings<'py>(
    py: Python<'py>,
    log_density: Py<PyAny>,
    starts: Array,
    proposal: Option<Py<PyAny>>,
    request: Request,
) -> PyResult<Chains<'py>> {
    let starts = slice::<f64, Ix2>(&starts)?;
    let compiled = log_density.bind(py).cast::<PyCapsule>().ok().map(Compiled::new).transpose()?;
    let evaluate = |point: &[f64]| match compiled {
        Some(function) => Ok(function.call(point)),
        None => call_back(|py| log_density.call1(py, (point.to_pyarray(py),))?.extract(py)),
    };
    let propose = proposal.map(|proposal| {
        move |chain: usize, point: &[f64], out: &mut [f64]| {
            call_back(|py| {
                let (candidate, hastings): (Array, f64) =
                    proposal.bind(py).call1((chain, point.to_pyarray(py)))?.extract()?;
                out.iter_mut()
                    .zip(view::<f64, Ix1>(&candidate)?)
                    .for_each(|(out, value)| *out = *value);
                Ok(hastings)
            })
        }
    });
    let threading = if compiled.is_some() && propose.is_none() {
        Threading::ByChain
    } else {
        Threading::Together
    };
    let run = detached(py, || {
        let propose = propose.as_ref().map(|propose| propose as Proposal);
        request
            .with_plan(|plan| mcmc::metropolis_hastings(evaluate, starts, propose, threading, plan))
    })?;
    Ok(Chains::new(py, run))
}
