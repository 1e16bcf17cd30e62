"""Inputs with one value a row: targets, weights and offsets."""

from numbers import Real
from typing import Any

import numpy as np
import scipy.sparse
from sklearn.exceptions import DataConversionWarning

from .._warn import warn
from .arrays import as_array, as_numbers
from .column import Categories
from .frames import as_frame, read_series, unwrap_model_matrix
from .matrix import CORE_DTYPES, Array, Matrix, count_rows


def read_vector(values: object, name: str) -> Array:
    """The values as a 1-D array of one of the core's dtypes, borrowed where possible."""
    if (
        type(values) is np.ndarray
        and values.ndim == 1
        and values.dtype in CORE_DTYPES
        and values.flags.aligned
    ):
        return values
    vector = open_vector(values, name)
    if isinstance(vector, Categories):
        return as_numbers(np.array(vector.values), name)[vector.codes]
    return as_numbers(vector, name)


def read_weights(sample_weight: object, n_rows_of: Matrix) -> Array | None:
    """Weights for the rows of a matrix. A single number is the weight of every row."""
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Real) or getattr(sample_weight, "ndim", None) == 0:
        weight = as_numbers(np.asarray(sample_weight), "sample_weight")
        return np.full(count_rows(n_rows_of), weight, np.float64)
    return read_vector(sample_weight, "sample_weight")


def read_finite_vector(values: object, name: str, n_rows_of: Matrix) -> Array:
    """One finite number for each row of a matrix, for a vector that no pass of the core checks."""
    vector, n_rows = read_vector(values, name), count_rows(n_rows_of)
    if len(vector) != n_rows:
        raise ValueError(f"X has {n_rows} rows, but {name} has {len(vector)}.")
    if not (finite := np.isfinite(vector)).all():
        raise ValueError(f"{name} contains NaN or infinity at row {finite.argmin()}.")
    return vector


def read_offset(offset: object, n_rows_of: Matrix) -> Array | None:
    return None if offset is None else read_finite_vector(offset, "offset", n_rows_of)


def open_vector(values: object, name: str) -> Array | Categories:
    """The values as categories, or as a 1-D array of any dtype."""
    if values is None:
        raise ValueError(
            f"This estimator requires {name} to be passed, but the target {name} is None."
        )
    data, formula_names = unwrap_model_matrix(values)
    # The left side of a formula is always a column, so there is nothing to warn of.
    warns = name == "y" and formula_names is None
    if scipy.sparse.issparse(data):
        sparse: Any = data
        _check_one_column(sparse.shape, name, warns)
        return np.ravel(sparse.toarray())
    if not isinstance(data, np.ndarray | list | tuple):
        column = read_series(data, name)
        if column is None and (frame := as_frame(data, name)) is not None:
            _check_one_column(frame.shape, name, warns)
            [column] = frame.read_columns([name])
        if column is not None:
            return column if isinstance(column, Categories) else column.joined()
    array = as_array(data, name)
    if array.dtype.kind == "U" and isinstance(data, list | tuple):
        array = np.array(data, dtype=object)  # or a NaN among strings would become "nan"
    _check_one_column(array.shape, name, warns)
    return array if array.ndim == 1 else array[:, 0]


def _check_one_column(shape: tuple[int, ...], name: str, warns: bool) -> None:
    if len(shape) == 1:
        return
    if shape[1:] != (1,):
        raise ValueError(
            f"{name} should be a 1d array, with one value for each row of X; got shape {shape}."
        )
    if warns:
        warn(
            "A column-vector y was passed when a 1d array was expected. Please change the shape "
            "of y to (n_samples,), for example using ravel().",
            DataConversionWarning,
        )
