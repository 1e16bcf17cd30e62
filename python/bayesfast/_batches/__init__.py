"""Rows that are not all in memory: batches, Parquet files and Dask collections.

A model meets them as a `Source`, whose one method sums a function of a `Batch` over all the rows.
To take them, an estimator needs no more than this:

    def fit(self, X, y, sample_weight=None):
        if is_dask(X):
            return self._fit_source(open_dask(X, y, sample_weight))
        ...

    def fit_batches(self, batches, *, progress=None):
        with open_batches(batches, self, progress) as source:
            return self._fit_source(source)

and `@lazy_on_dask` on each prediction. `SufficientStatistics` shows how summaries are added when
the levels of a column differ between batches.
"""

from .._input import is_dask
from .cluster import open_dask
from .lazy import lazy_on_dask, scored_by
from .parquet import parquet_batches
from .source import Batch, Source
from .statistics import SufficientStatistics, summarise
from .stream import open_batches

__all__ = [
    "Batch",
    "Source",
    "SufficientStatistics",
    "is_dask",
    "lazy_on_dask",
    "open_batches",
    "open_dask",
    "parquet_batches",
    "scored_by",
    "summarise",
]
