"""Taking rows from a matrix that has been read, whichever form it has."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse

from .. import _core
from .matrix import Array, Columns, Csc, Csr, Matrix, count_rows
from .sparse import as_csr


def by_rows(matrix: Matrix) -> Array | Columns | Csr:
    """The matrix in a form whose rows are quick to reach again and again."""
    return as_csr(as_public(matrix)) if isinstance(matrix, Csc) else matrix


def take_rows(matrix: Matrix, rows: list[int]) -> Array | Csr:
    """A copy of some rows, which are sparse if the matrix is."""
    if isinstance(matrix, Csr | Csc):
        return as_csr(as_public(matrix)[rows])
    return np.ascontiguousarray(_core.take_transposed(matrix, rows, None).T)


def as_public(matrix: Matrix) -> Any:
    """The matrix as a float64 array, or as a SciPy sparse one."""
    if isinstance(matrix, Csr):
        shape = (count_rows(matrix), matrix.n_columns)
        return scipy.sparse.csr_array((matrix.data, matrix.indices, matrix.indptr), shape=shape)
    if isinstance(matrix, Csc):
        return as_public(matrix.transpose).T
    if isinstance(matrix, Columns):
        return _core.take_transposed(matrix, None, None).T
    return np.asarray(matrix, np.float64)


def ensure_usable(rows: Matrix) -> None:
    """Refuses NaN and infinity, which taking even no values from X does."""
    _core.take_transposed(rows, [], [])


def numbers_in_a_row(rows: Matrix) -> int:
    if isinstance(rows := by_rows(rows), Csr):
        return len(rows.data) // max(count_rows(rows), 1)
    return len(rows.names) if isinstance(rows, Columns) else rows.shape[1]


def slice_rows(rows: Matrix, span: slice) -> Matrix:
    if isinstance(rows := by_rows(rows), Csr):
        starts = rows.indptr[span.start : span.stop + 1]
        entries = slice(starts[0], starts[-1])
        return Csr(rows.n_columns, starts - starts[0], rows.indices[entries], rows.data[entries])
    if isinstance(rows, Columns):
        if isinstance(rows.columns, np.ndarray):
            return Columns(span.stop - span.start, rows.columns[span], rows.names)
        columns = [(list(_slice_chunks(chunks, span)), width) for chunks, width in rows.columns]
        return Columns(span.stop - span.start, columns, rows.names)
    return rows[span]


def _slice_chunks(chunks: list[Array], span: slice) -> Iterator[Array]:
    first = 0
    for chunk in chunks:
        if first < span.stop and first + len(chunk) > span.start:
            yield chunk[max(span.start - first, 0) : span.stop - first]
        first += len(chunk)
