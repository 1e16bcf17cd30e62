"""Sparse input, as canonical compressed rows. It is never densified or changed in place."""

from typing import Any

import numpy as np
import scipy.sparse

from . import errors
from .column import Numbers, SparseNumbers
from .matrix import Array, Csr


def as_csr(matrix: Any, column_order: list[int] | None = None) -> Csr:
    if matrix.dtype.kind == "c":
        raise errors.complex_data("X")
    rows = matrix.tocsr()
    if column_order is not None:
        rows = rows[:, column_order]
    if not rows.has_canonical_format:
        rows = rows.copy() if rows is matrix else rows
        rows.sum_duplicates()
    index_type = np.int32 if rows.indptr.dtype == rows.indices.dtype == np.int32 else np.int64
    value_type = np.float32 if rows.dtype == np.float32 else np.float64
    return Csr(
        rows.shape[1],
        np.require(rows.indptr, index_type, ["C", "A"]),
        np.require(rows.indices[: rows.nnz], index_type, ["C", "A"]),
        np.require(rows.data[: rows.nnz], value_type, ["C", "A"]),
    )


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
