"""The ways to fit a regressor that needs only a summary of its rows."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

from .. import _core
from .._batches import Source, SufficientStatistics, is_dask, open_batches, open_dask, summarise
from .._input import Schema, learn_schema, read_vector, read_weights
from .base import FitT, Regressor


class SummaryRegressor(Regressor[FitT], ABC):
    # Models that shrink keep every level, so that the order of levels does not matter.
    _drops_first_level: ClassVar[bool] = False

    fit_intercept: bool

    @abstractmethod
    def _fit_summary(self, schema: Schema, summary: _core.Summary) -> FitT:
        """The finished fit; it changes nothing in the estimator."""

    def fit(self, X: object, y: object, sample_weight: object = None) -> Self:
        """Fit the posterior, forgetting any earlier data.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, d)
            A Dask array or frame is summarised where it lies, in one pass.
        y : array-like of shape (n,)
        sample_weight : array-like of shape (n,), optional
            Weights count rows: weight 2 is the row twice.
        """
        if is_dask(X):
            return self._fit_source(open_dask(X, y, sample_weight))
        self._fitted = self._fit_summary(*self._summarise(X, y, sample_weight, all_rows=True))
        return self

    def fit_batches(self, batches: object, *, progress: bool | None = None) -> Self:
        """Fit in one pass over batches of rows. The result equals that of `fit` on all of them.

        Parameters
        ----------
        batches : iterable, or a function that returns one
            Each batch is ``(X, y)`` or ``(X, y, sample_weight)``. See also `parquet_batches`.
        progress : bool, optional
            Whether to show a bar. By default as the estimator's own ``progress`` says, or else
            after two seconds in a terminal or notebook.
        """
        with open_batches(batches, self, progress) as source:
            return self._fit_source(source)

    def fit_statistics(self, stats: SufficientStatistics) -> Self:
        """Fit from the statistics of some rows. The result equals that of `fit` on those rows.

        Parameters
        ----------
        stats : SufficientStatistics
        """
        if not isinstance(stats, SufficientStatistics):
            raise TypeError(f"stats must be SufficientStatistics, not {type(stats).__name__}.")
        if self._forgetting() != 1:
            raise ValueError(
                "SufficientStatistics do not keep the order of the rows, which forgetting needs. "
                "Use fit_batches or partial_fit, or set forgetting=1."
            )
        return self._fit_statistics(stats)

    def _fit_source(self, source: Source) -> Self:
        return self._fit_statistics(summarise(source, self._forgetting()))

    def _fit_statistics(self, stats: SufficientStatistics) -> Self:
        schema = stats._layout.schema(self._drops_first_level, self.fit_intercept)
        self._fitted = self._fit_summary(schema, stats._summary_for(schema))
        return self

    def _forgetting(self) -> float:
        return 1.0

    def _summarise(
        self, X: object, y: object, sample_weight: object, all_rows: bool
    ) -> tuple[Schema, _core.Summary]:
        schema, matrix = learn_schema(
            X,
            drop_first=self._drops_first_level,
            fit_intercept=self.fit_intercept,
            all_rows=all_rows,
        )
        targets, weights = read_vector(y, "y"), read_weights(sample_weight, matrix)
        return schema, _core.Summary(matrix, targets, weights, self._forgetting())
