"""The forms in which the core reads a design matrix."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

# A byte-swapped dtype is not equal to its native twin, so membership tests the byte order too.
CORE_DTYPES = frozenset(
    map(np.dtype, ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8"])
)
# A larger frame is always read in place.
MOST_VALUES_TO_COPY = 1 << 21


class Columns(NamedTuple):
    """A frame, as one ``(chunks, n_indicators)`` for each of its columns.

    With ``n_indicators=None`` the chunks hold numbers. Otherwise they hold codes: k sets indicator
    k, and a negative code sets none. ``names`` has an entry for each number column or indicator.
    A frame of numbers alone may give one two-dimensional array in place of the list.
    """

    n_rows: int
    columns: list[tuple[list[Array], int | None]] | Array
    names: list[str]


class Csr(NamedTuple):
    """Compressed sparse rows: contiguous, sorted and free of duplicates."""

    n_columns: int
    indptr: Array
    indices: Array
    data: Array


class Csc(NamedTuple):
    """Compressed sparse columns. The core may copy them into rows in each call that reads them."""

    transpose: Csr


Matrix: TypeAlias = Array | Columns | Csr | Csc


def count_rows(matrix: Matrix) -> int:
    if isinstance(matrix, Columns):
        return matrix.n_rows
    if isinstance(matrix, Csr):
        return len(matrix.indptr) - 1
    return matrix.transpose.n_columns if isinstance(matrix, Csc) else len(matrix)
