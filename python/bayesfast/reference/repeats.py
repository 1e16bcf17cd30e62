"""With m distinct rows of total weight n, all of which the columns can fit, every weight takes m/n.

Otherwise copies of a row would pass for evidence that the noise is low.
"""

from dataclasses import replace

import numpy as np

from .arrays import Array
from .moments import Moments

MOST_FACTORS = 4


def distinct_rows(earlier: Array | None, X: Array, y: Array, weights: Array) -> Array | None:
    """Return the distinct rows of [X y] so far, or None once they are too many to matter."""
    most, counted = X.shape[1] + 1, weights > 0
    if earlier is None or len(np.unique(y[counted][: 2 * most])) > most:
        return None
    rows = np.unique(np.vstack([earlier, np.column_stack([X, y])[counted]]), axis=0)
    return rows if len(rows) <= most else None


def discounted(moments: Moments, rows: Array | None) -> Moments:
    """Scale the weights to sum to the number of distinct `rows`, where their copies mislead."""
    if rows is None or not 1 < len(rows) < moments.total - 1e-9:
        return moments
    count, rank = len(rows), len(moments.principal_axes()[0])
    misleads = count <= rank + moments.fit_intercept
    shows_noise = len(np.unique(rows[:, :-1], axis=0)) < count
    if shows_noise or not misleads or _are_cells(moments, rows[:, :-1], rank):
        return moments
    share = count / moments.total
    scaled = None if moments.rows is None else moments.rows * np.sqrt(share)
    return replace(moments, total=float(count), products=share * moments.products, rows=scaled)


def _are_cells(moments: Moments, X: Array, rank: int) -> bool:
    """Whether the rows are well-filled cells of a table of a few factors."""
    tallies = [np.unique(column, return_counts=True)[1] for column in X.T]
    marked = [tally.min() for tally in tallies if len(tally) == 2]
    is_small = moments.varying.sum() <= 2 * len(X) <= moments.total
    return bool(
        is_small and len(marked) >= min(rank, len(X) - 1) and sum(marked) <= MOST_FACTORS * len(X)
    )
