//! Metropolis–Hastings on a log density written in Python or C.

use std::ffi::{c_int, c_void};

use bayesfast_core::mcmc::{self, Proposal, Threading};
use ndarray::{Ix1, Ix2};
use numpy::ToPyArray;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::host::{call_back, detached};
use crate::input::{Array, slice, view};
use crate::mcmc::{Chains, Request};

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
