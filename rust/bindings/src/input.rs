//! Borrowing the buffers that `bayesfast._input` prepares.

use bayesfast_core::data::{Column, Compressed, Dataset, Flag, Floats, Indices, Table, Values};
use bayesfast_core::prior::Argument;
use bayesfast_core::{Matrix, Vector};
use ndarray::{ArrayView, ArrayView1, ArrayView2, Dimension, Ix1, Ix2};
use numpy::{
    Element, PyArray, PyArrayDescrMethods, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::host::raise;

pub type Array<'py> = Bound<'py, PyUntypedArray>;

fn unreadable(array: &Array) -> PyErr {
    PyTypeError::new_err(format!(
        "cannot read a {}-d array of {} here",
        array.ndim(),
        array.dtype()
    ))
}

/// Arrays are viewed without registering a borrow, whose cost grows with the square of the number
/// of columns that share a buffer.
pub fn view<'a, T: Element, D: Dimension + 'a>(array: &'a Array) -> PyResult<ArrayView<'a, T, D>> {
    let typed = array.cast::<PyArray<T, D>>().ok().filter(|_| array.is_aligned());
    // SAFETY: the type, number of axes and alignment are checked, the view lives no longer than
    // the reference that keeps the array alive, and this crate writes only to arrays that it made.
    typed.map(|typed| unsafe { typed.as_array() }).ok_or_else(|| unreadable(array))
}

pub fn slice<'a, T: Element, D: Dimension + 'a>(array: &'a Array) -> PyResult<&'a [T]> {
    view::<T, D>(array)?.to_slice().ok_or_else(|| unreadable(array))
}

fn flags<'a, D: Dimension + 'a>(array: &'a Array) -> PyResult<ArrayView<'a, Flag, D>> {
    let bytes = view::<bool, D>(array)?.raw_view().cast();
    // SAFETY: a flag is one byte of any value, and the new view borrows as the old one did.
    Ok(unsafe { bytes.deref_into_view() })
}

/// Applies `$convert` to a view of the array in its own element type.
macro_rules! by_element {
    ($array:expr, $axes:ty, $convert:path) => {{
        let dtype = $array.dtype();
        match (dtype.kind(), dtype.itemsize()) {
            (b'f', 8) => view::<f64, $axes>($array).map($convert),
            (b'f', 4) => view::<f32, $axes>($array).map($convert),
            (b'i', 8) => view::<i64, $axes>($array).map($convert),
            (b'i', 4) => view::<i32, $axes>($array).map($convert),
            (b'i', 2) => view::<i16, $axes>($array).map($convert),
            (b'i', 1) => view::<i8, $axes>($array).map($convert),
            (b'u', 8) => view::<u64, $axes>($array).map($convert),
            (b'u', 4) => view::<u32, $axes>($array).map($convert),
            (b'u', 2) => view::<u16, $axes>($array).map($convert),
            (b'u', 1) => view::<u8, $axes>($array).map($convert),
            _ => flags::<$axes>($array).map($convert),
        }
    }};
}

pub fn values<'a>(array: &'a Array) -> PyResult<Values<'a>> {
    by_element!(array, Ix1, Values::from)
}

pub fn optional_values<'a>(array: &'a Option<Array>) -> PyResult<Option<Values<'a>>> {
    array.as_ref().map(values).transpose()
}

fn dense<'a, T>(array: ArrayView2<'a, T>) -> Table<'a>
where
    Values<'a>: From<ArrayView1<'a, T>>,
{
    let has_runs = matches!(array.strides(), &[step, 1] if step >= 0) && !array.is_empty();
    let span = array.to_slice().or_else(|| {
        has_runs.then(|| {
            let length = (array.nrows() - 1) * array.strides()[0] as usize + array.ncols();
            // SAFETY: the first and last values lie in one NumPy buffer, so what is between them
            // does too, and any bits there make a number.
            unsafe { std::slice::from_raw_parts(array.as_ptr(), length) }
        })
    });
    Table::from_array(array, span)
}

/// The values of a frame: one array, or each column's chunks and number of indicators.
#[derive(FromPyObject)]
pub enum Frame<'py> {
    Whole(Array<'py>),
    Columns(Vec<(Vec<Array<'py>>, Option<usize>)>),
}

/// The number of columns, where each row starts, and each entry's column and value.
#[derive(FromPyObject)]
pub struct Csr<'py>(usize, Array<'py>, Array<'py>, Array<'py>);

impl Csr<'_> {
    fn borrowed(&self) -> PyResult<Compressed<'_>> {
        let Self(width, starts, columns, data) = self;
        let indices = match starts.dtype().itemsize() {
            4 => Indices::Narrow(slice::<_, Ix1>(starts)?, slice::<_, Ix1>(columns)?),
            _ => Indices::Wide(slice::<_, Ix1>(starts)?, slice::<_, Ix1>(columns)?),
        };
        let data = match data.dtype().itemsize() {
            4 => Floats::F32(slice::<_, Ix1>(data)?),
            _ => Floats::F64(slice::<_, Ix1>(data)?),
        };
        Compressed::new(*width, indices, data).map_err(raise)
    }
}

/// Whether the columns rise within every row.
#[pyfunction]
pub fn is_in_order(matrix: Csr) -> PyResult<bool> {
    Ok(matrix.borrowed()?.is_in_order())
}

/// X in any of its forms, held so that its buffers can be borrowed.
pub enum Predictors<'py> {
    Dense(Array<'py>),
    Frame(usize, Frame<'py>, Vec<String>),
    Compressed(Csr<'py>),
    Transposed(Csr<'py>),
}

impl<'py> FromPyObject<'_, 'py> for Predictors<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if let Ok(array) = object.cast::<PyUntypedArray>() {
            return Ok(Self::Dense(array.to_owned()));
        }
        match object.len()? {
            3 => object.extract().map(|(rows, columns, names)| Self::Frame(rows, columns, names)),
            1 => object.extract().map(|(transpose,)| Self::Transposed(transpose)),
            _ => object.extract().map(Self::Compressed),
        }
    }
}

impl Predictors<'_> {
    pub fn table(&self) -> PyResult<Table<'_>> {
        match self {
            Self::Dense(array) => by_element!(array, Ix2, dense),
            Self::Frame(_, Frame::Whole(array), names) => {
                by_element!(array, Ix2, dense).map(|table| table.named(names))
            }
            Self::Frame(rows, Frame::Columns(columns), names) => {
                let columns = columns.iter().map(|(chunks, indicators)| {
                    Ok(Column::new(
                        chunks.iter().map(values).collect::<PyResult<Vec<_>>>()?,
                        *indicators,
                    ))
                });
                let table = Table::from_columns(*rows, columns.collect::<PyResult<_>>()?);
                Ok(table.map_err(raise)?.named(names))
            }
            Self::Compressed(matrix) => Table::from_compressed(matrix.borrowed()?).map_err(raise),
            Self::Transposed(matrix) => Table::from_transposed(matrix.borrowed()?).map_err(raise),
        }
    }
}

pub fn dataset<'a>(
    x: &'a Table<'a>,
    y: &'a Array,
    weights: &'a Option<Array>,
) -> PyResult<Dataset<'a>> {
    Dataset::new(x, values(y)?, optional_values(weights)?).map_err(raise)
}

/// A prior's mean or precision: a float, or a float64 array of one or two axes.
pub struct PriorArgument(pub Argument);

impl FromPyObject<'_, '_> for PriorArgument {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        let Ok(array) = object.cast::<PyUntypedArray>() else {
            return object.extract().map(|number| Self(Argument::Number(number)));
        };
        Ok(Self(match *array.shape() {
            [rows, columns] => Argument::Matrix(Matrix::from_row_iterator(
                rows,
                columns,
                view::<f64, Ix2>(&array)?.into_iter().copied(),
            )),
            _ => Argument::Vector(Vector::from_vec(view::<f64, Ix1>(&array)?.to_vec())),
        }))
    }
}
