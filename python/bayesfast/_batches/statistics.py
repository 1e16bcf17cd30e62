"""The summary of some rows, together with what its columns mean."""

from functools import partial
from typing import Self

from .. import _core
from .._input import Layout, Schema, is_dask, learn_layout, read_vector, read_weights
from .._state import State, stamp, unstamp
from .cluster import open_dask
from .source import Batch, Source


class SufficientStatistics:
    """All that a linear model needs of some rows, at a size that is free of their number.

    Make them with `from_data`, merge them with ``+`` or ``sum``, and pass them to a regressor's
    ``fit_statistics``. They are immutable, they pickle, and one set serves every linear model.
    Columns are matched by name, and each part may hold different levels of a category.

    Where the distinct rows number at most one more than the columns, they are kept too.
    """

    __slots__ = ("_layout", "_summary")

    def __init__(self, layout: Layout, summary: _core.Summary) -> None:
        if not isinstance(layout, Layout):
            raise TypeError("Make statistics with SufficientStatistics.from_data(X, y).")
        self._layout, self._summary = layout, summary

    @staticmethod
    def from_data(X: object, y: object, sample_weight: object = None) -> "SufficientStatistics":
        """Summarise rows in one pass.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, d)
            A Dask array or frame is summarised where it lies.
        y : array-like of shape (n,)
        sample_weight : array-like of shape (n,), optional
            Weights count rows: weight 2 is the row twice.
        """
        if is_dask(X):
            return summarise(open_dask(X, y, sample_weight), 1.0)
        return _summarise_batch(1.0, Batch(X, y, sample_weight))

    @property
    def n_rows(self) -> int:
        """The number of rows, whatever their weights."""
        return self._layout.n_rows

    @property
    def weight(self) -> float:
        """The sum of the weights."""
        return self._summary.weight

    @property
    def names(self) -> tuple[str, ...]:
        """The columns, with one for every level of each category."""
        return self._layout.full_schema.names

    def __add__(self, later: "SufficientStatistics") -> "SufficientStatistics":
        if not isinstance(later, SufficientStatistics):
            return NotImplemented
        layout = self._layout + later._layout
        if not (self.n_rows and later.n_rows):
            return later if later.n_rows else self
        first, second = (part._summary_for(layout.full_schema) for part in (self, later))
        return SufficientStatistics(layout, first.merged(second))

    def __radd__(self, start: int) -> Self:
        """Lets ``sum`` start from 0."""
        return self if isinstance(start, int) and start == 0 else NotImplemented

    def __repr__(self) -> str:
        return f"<SufficientStatistics of {self.n_rows} rows, {self._layout.n_features_in} columns>"

    def __getstate__(self) -> State:
        return stamp({"layout": self._layout.to_state(), "summary": self._summary.to_state()})

    def __setstate__(self, state: State) -> None:
        state = unstamp(state)
        self._layout = Layout.from_state(state["layout"])
        columns = self._layout.full_schema.n_columns
        self._summary = _core.Summary.from_state(state["summary"], columns)

    def _summary_for(self, schema: Schema) -> _core.Summary:
        """The summary of the same rows under a schema with other levels, or another order."""
        own = self._layout.full_schema
        return self._summary if schema == own else self._summary.rearranged(schema.sources_in(own))


def summarise(source: Source, forgetting: float) -> SufficientStatistics:
    return source.reduce(partial(_summarise_batch, forgetting))


def _summarise_batch(forgetting: float, batch: Batch) -> SufficientStatistics:
    if batch.offset is not None:
        raise ValueError("A regressor takes no offset. Subtract it from y instead.")
    layout, matrix = learn_layout(batch.X)
    targets, weights = read_vector(batch.y, "y"), read_weights(batch.sample_weight, matrix)
    return SufficientStatistics(layout, _core.Summary(matrix, targets, weights, forgetting))
