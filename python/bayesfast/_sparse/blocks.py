"""Predictions by blocks of rows, since all their kernel values may not fit in memory."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from .._input import Array, Matrix, count_rows, ensure_usable, numbers_in_a_row, slice_rows

BLOCK_NUMBERS = 1 << 20
FEWEST_ROWS = 64


class Blocks(NamedTuple):
    """``evaluate`` turns rows into their kernel values, at most ``width`` for each."""

    evaluate: Callable[[Matrix], Array]
    width: int

    def each(self, rows: Matrix) -> Iterator[tuple[Array, slice]]:
        """Each block's kernel values, and its span of rows."""
        n_rows = count_rows(rows)
        size = max(BLOCK_NUMBERS // max(self.width, numbers_in_a_row(rows), 1), FEWEST_ROWS)
        if n_rows <= size:
            yield self.evaluate(rows), slice(None)
            return
        ensure_usable(rows)  # so that a message counts rows from the first block
        for first in range(0, n_rows, size):
            span = slice(first, min(first + size, n_rows))
            yield self.evaluate(slice_rows(rows, span)), span

    def map(self, rows: Matrix, work: Callable[[Array], Array]) -> Array:
        results = [work(values) for values, _ in self.each(rows)]
        return results[0] if len(results) == 1 else np.concatenate(results)
