//! Handing results and saved state to Python.

use bayesfast_core::{Matrix, Result, Shaped, Vector, ensure_room};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods};
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::host::{detached, raise};

pub type Floats<'py> = Bound<'py, PyArray1<f64>>;
pub type Grid<'py> = Bound<'py, PyArray2<f64>>;

/// New arrays of one length, which `fill` writes with the GIL released.
pub fn filled<'py, const COUNT: usize>(
    py: Python<'py>,
    (rows, width): (usize, usize),
    fill: impl FnOnce([&mut [f64]; COUNT]) -> Result<()> + Send,
) -> PyResult<[Floats<'py>; COUNT]> {
    let what = || format!("a result of {rows}×{width} numbers");
    ensure_room(rows as f64 * width as f64 * COUNT as f64, what).map_err(raise)?;
    let arrays = [(); COUNT].map(|()| Floats::clone(&PyArray1::zeros(py, rows * width, false)));
    // SAFETY: the arrays are new, so nothing else can reach their memory.
    let slices = arrays.each_ref().map(|array| unsafe { array.as_slice_mut() }.unwrap_or_default());
    detached(py, || fill(slices))?;
    Ok(arrays)
}

/// As [`filled`], for one number a row.
pub fn per_row(
    py: Python,
    rows: usize,
    fill: impl FnOnce(&mut [f64]) -> Result<()> + Send,
) -> PyResult<Floats> {
    filled(py, (rows, 1), |[out]| fill(out)).map(|[out]| out)
}

/// As [`filled`], for a row-major matrix.
pub fn grid(
    py: Python,
    shape: (usize, usize),
    fill: impl FnOnce(&mut [f64]) -> Result<()> + Send,
) -> PyResult<Grid> {
    filled(py, shape, |[out]| fill(out))?[0].reshape(shape)
}

pub fn vector(py: Python, vector: Vector) -> Floats {
    Vec::from(vector.data).into_pyarray(py)
}

/// Row- and column-major order are the same for a symmetric matrix.
pub fn symmetric(py: Python, matrix: Matrix) -> PyResult<Grid> {
    let shape = matrix.shape();
    Vec::from(matrix.data).into_pyarray(py).reshape(shape)
}

/// Nested dicts of numbers, strings and bytes.
pub fn to_state<'py>(py: Python<'py>, value: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    // Every saved type has a Python form, so only memory can fail.
    pythonize::pythonize(py, value).map_err(|error| PyMemoryError::new_err(error.to_string()))
}

pub fn from_state<T: DeserializeOwned>(state: &Bound<PyAny>) -> PyResult<T> {
    // Each array is copied as bytes, and then as numbers.
    ensure_room(2.0 * bytes_in(state) as f64 / 8.0, || "loading the model".into())
        .map_err(raise)?;
    pythonize::depythonize(state).map_err(damaged)
}

/// As [`from_state`], for a part of a model whose X has so many columns.
pub fn restored<T: DeserializeOwned + Shaped>(state: &Bound<PyAny>, columns: usize) -> PyResult<T> {
    let value: T = from_state(state)?;
    let complaint = || damaged(format!("its arrays' shapes do not fit {columns} columns"));
    value.has_columns(columns).then_some(value).ok_or_else(complaint)
}

fn damaged(cause: impl std::fmt::Display) -> PyErr {
    PyValueError::new_err(format!("the saved model is damaged: {cause}"))
}

fn bytes_in(state: &Bound<PyAny>) -> usize {
    if let Ok(fields) = state.cast::<PyDict>() {
        fields.iter().map(|(_, field)| bytes_in(&field)).sum()
    } else if let Ok(items) = state.cast::<PyList>() {
        items.iter().map(|item| bytes_in(&item)).sum()
    } else {
        state.cast::<PyBytes>().map_or(0, |bytes| bytes.as_bytes().len())
    }
}
