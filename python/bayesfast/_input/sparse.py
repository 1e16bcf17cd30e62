"""Sparse input, as canonical compressed rows or columns; never densified or changed in place."""

from typing import Any

import numpy as np
import scipy.sparse

from .. import _core
from . import errors
from .arrays import aligned
from .column import Numbers, SparseNumbers
from .matrix import Array, Csc, Csr


def as_csr(matrix: Any, column_order: list[int] | None = None) -> Csr:
    rows = matrix.tocsr()
    if column_order is not None:
        rows = rows[:, column_order]
    return _canonical(rows, rows.shape[1], is_ours=rows is not matrix)


def as_csc(matrix: Any) -> Csc:
    """For a matrix that is stored by columns already."""
    return Csc(_canonical(matrix, matrix.shape[0], is_ours=False))


def _canonical(matrix: Any, width: int, is_ours: bool) -> Csr:
    if matrix.dtype.kind == "c":
        raise errors.complex_data("X")
    # SciPy's own flags go stale when a user assigns to the indices.
    if _core.is_in_order(borrowed := _borrowed(matrix, width)):
        return borrowed
    matrix = matrix if is_ours else matrix.copy()
    matrix.has_sorted_indices = matrix.has_canonical_format = False
    matrix.sum_duplicates()
    return _borrowed(matrix, width)


def _borrowed(matrix: Any, width: int) -> Csr:
    index_type = np.int32 if matrix.indptr.dtype == matrix.indices.dtype == np.int32 else np.int64
    value_type = np.float32 if matrix.dtype == np.float32 else np.float64
    entries = matrix.nnz
    return Csr(
        width,
        _plain(matrix.indptr, index_type),
        _plain(matrix.indices[:entries], index_type),
        _plain(matrix.data[:entries], value_type),
    )


def _plain(array: Array, dtype: type) -> Array:
    return aligned(np.ascontiguousarray(array, dtype))


def sparse_block(column: SparseNumbers | tuple[list[Array], int | None]) -> Any:
    """A sparse column, or an entry of ``Columns``, as compressed columns ready for stacking."""
    if isinstance(column, SparseNumbers):
        ends = np.array([0, len(column.rows)], column.rows.dtype)
        parts = (column.values.astype(np.float64), column.rows, ends)
        return scipy.sparse.csc_array(parts, shape=(column.n_rows, 1))
    chunks, n_indicators = column
    values = Numbers(chunks).joined()
    if n_indicators is None:
        return scipy.sparse.csc_array(values[:, None], dtype=np.float64)
    rows = np.flatnonzero(values >= 0)
    ones = (np.ones(len(rows)), (rows, values[rows].astype(np.intp)))
    return scipy.sparse.csc_array(ones, shape=(len(values), n_indicators))


def stack_blocks(blocks: list[Any]) -> Csr:
    return as_csr(scipy.sparse.hstack(blocks, format="csc"))
