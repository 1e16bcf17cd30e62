//! Running the core without the GIL, and carrying errors across in both directions.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bayesfast_core::{Error, Result};
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

/// Runs `work` with the GIL released.
pub fn detached<T: Send>(py: Python, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    py.detach(|| attached(work))
}

/// Runs `work` as it is, for jobs too short to be worth a thread switch. A panic becomes an
/// ordinary exception, which `except Exception` can catch.
pub fn attached<T>(work: impl FnOnce() -> Result<T>) -> PyResult<T> {
    let outcome = catch_unwind(AssertUnwindSafe(work));
    outcome
        .map_err(|_| PyRuntimeError::new_err("internal error in bayesfast; please report it"))?
        .map_err(raise)
}

/// Raises `MemoryError` unless there is room for `numbers` floats.
#[pyfunction]
pub fn ensure_room(numbers: f64, what: &str) -> PyResult<()> {
    bayesfast_core::ensure_room(numbers, || what.into()).map_err(raise)
}

pub fn raise(error: Error) -> PyErr {
    match error {
        Error::Host(error) => match error.downcast::<PyErr>() {
            Ok(original) => *original,
            Err(other) => PyRuntimeError::new_err(other.to_string()),
        },
        Error::TooLarge { .. } => PyMemoryError::new_err(error.to_string()),
        _ => PyValueError::new_err(error.to_string()),
    }
}

/// As [`raise`], with a column called by its name in the schema.
pub fn raise_by_name(error: Error, schema: &Bound<PyAny>) -> PyErr {
    let Error::Undetermined { index, .. } = error else { return raise(error) };
    let name = schema.getattr("names").and_then(|names| names.get_item(index));
    name.map_or_else(
        |failure| failure,
        |name| raise(Error::Undetermined { index, column: format!("column '{name}'") }),
    )
}

/// Calls into Python from the core. An exception travels back through it unchanged.
pub fn call_back<T>(call: impl FnOnce(Python) -> PyResult<T>) -> Result<T> {
    // A daemon thread may still be at work when the interpreter has gone.
    let outcome = Python::try_attach(call).ok_or(Error::CalledOff)?;
    outcome.map_err(|error| Error::Host(Box::new(error)))
}

pub fn check_signals() -> Result<()> {
    call_back(|py| py.check_signals())
}
