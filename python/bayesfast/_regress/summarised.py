"""The ways to fit a regressor that needs only a summary of its rows."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

from .. import _core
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
        y : array-like of shape (n,)
        sample_weight : array-like of shape (n,), optional
            Weights count rows: weight 2 is the row twice.
        """
        self._fitted = self._fit_summary(*self._summarise(X, y, sample_weight, all_rows=True))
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
