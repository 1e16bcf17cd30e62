"""y₀ ~ t_ν(ȳ + X₀m, s²I + s²11ᵀ/n + X₀SX₀ᵀ) at centred new rows X₀, for β ~ t_ν(m, S).

The middle term is the intercept's own uncertainty. Both linear models share this predictive and
the handling of rows; they differ only in how they find m, S, s² and ν.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Generic, Literal, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from .arrays import Array, as_vector, row_variances
from .moments import Moments, counted_weights
from .posterior import Posterior, central_interval, variance_factor
from .repeats import discounted, distinct_rows


@dataclass(frozen=True)
class Solution:
    """m, S, s² and ν."""

    coef: Array
    scale_matrix: Array
    noise_scale_squared: float
    df: float
    log_evidence: float


SolutionT = TypeVar("SolutionT", bound=Solution)


@dataclass(kw_only=True, eq=False)
class Regressor(ABC, Generic[SolutionT]):
    """What the two linear models have in common."""

    fit_intercept: bool = True
    prior_mean: ArrayLike = 0.0
    forgetting: float = 1.0

    def __post_init__(self) -> None:
        self._cached: SolutionT | None = None
        self._distinct: Array | None = None

    @abstractmethod
    def _solve(self, moments: Moments, prior_mean: Array) -> SolutionT: ...

    @property
    @abstractmethod
    def _lets_noise_vanish(self) -> bool:
        """Whether nothing in the prior keeps the noise from zero."""

    @property
    def _missed_share(self) -> float:
        """The share of the noise variance that may be signal."""
        return 0.0

    def _settle(self) -> SolutionT:
        moments = discounted(self._moments, self._distinct if self._lets_noise_vanish else None)
        self._total = moments.total
        return self._solve(moments, as_vector(self.prior_mean, len(moments.mean) - 1))

    def fit(self, X: Array, y: Array, sample_weight: Array | None = None) -> Self:
        weights = as_vector(1.0 if sample_weight is None else sample_weight, len(y))
        if self.forgetting != 1:
            later = np.cumsum(weights[::-1])[::-1] - weights
            weights = counted_weights(weights, self.forgetting) * self.forgetting**later
        self._moments = Moments.from_rows(X, y, weights, self.fit_intercept)
        self._distinct = distinct_rows(np.empty((0, X.shape[1] + 1)), X, y, weights)
        self._cached = self._settle()
        return self

    def partial_fit(self, X: Array, y: Array, sample_weight: Array | None = None) -> Self:
        """Add the rows one by one, at O(d²) each; the posterior is solved when next asked for."""
        if not hasattr(self, "_moments"):
            self._moments = Moments.empty(X.shape[1], self.fit_intercept)
            self._distinct = np.empty((0, X.shape[1] + 1))
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        self._distinct = distinct_rows(self._distinct, X, y, weights)
        counted = counted_weights(weights, self.forgetting)
        for row, weight, count in zip(np.column_stack([X, y]), weights, counted, strict=True):
            if weight > 0:
                self._moments.add_row(row, float(count), self.forgetting ** float(weight))
        self._cached = None
        return self

    @property
    def _solution(self) -> SolutionT:
        if self._cached is None:
            self._cached = self._settle()
        return self._cached

    @property
    def _centre_scale_squared(self) -> float:
        """s²/n, the uncertainty of the fitted value at the column means."""
        noise = self._solution.noise_scale_squared
        return noise / self._total if self.fit_intercept else 0.0

    @property
    def coef_(self) -> Array:
        return self._solution.coef

    @property
    def intercept_(self) -> float:
        return float(self._moments.mean[-1] - self._moments.mean[:-1] @ self.coef_)

    @property
    def log_evidence_(self) -> float:
        return self._solution.log_evidence

    @property
    def posterior_(self) -> Posterior:
        solution, mean = self._solution, self._moments.mean
        if not self.fit_intercept:
            return Posterior(solution.coef, solution.scale_matrix, solution.df)
        scale_matrix = np.pad(solution.scale_matrix, (1, 0))
        scale_matrix[0, 0] = self._centre_scale_squared
        centred = Posterior(np.append(mean[-1], solution.coef), scale_matrix, solution.df)
        return centred.uncentred(mean[:-1])

    def predict(
        self, X: Array, return_std: bool = False, return_cov: bool = False
    ) -> Array | tuple[Array, Array]:
        """Return the mean and, if asked, the sd or covariance of new observations."""
        solution = self._solution
        rows, location = self._centre_and_locate(X)
        factor = variance_factor(solution.df)
        if return_std:
            return location, self._scale(rows, "observation") * float(np.sqrt(factor))
        if return_cov:
            scale_matrix = rows @ solution.scale_matrix @ rows.T + self._centre_scale_squared
            scale_matrix += solution.noise_scale_squared * np.eye(len(X))
            return location, Posterior(location, scale_matrix, solution.df).cov
        return location

    def predict_interval(
        self, X: Array, level: float = 0.95, kind: Literal["observation", "mean"] = "observation"
    ) -> Array:
        rows, location = self._centre_and_locate(X)
        return central_interval(location, self._scale(rows, kind), self._solution.df, level)

    def log_predictive_density(self, X: Array, y: Array) -> Array:
        """Return log p(yᵢ | xᵢ, data) for each row."""
        rows, location = self._centre_and_locate(X)
        scale = self._scale(rows, "observation")
        return np.asarray(stats.t.logpdf(y, self._solution.df, location, scale))

    def _centre_and_locate(self, X: Array) -> tuple[Array, Array]:
        rows = X - self._moments.mean[:-1]
        return rows, float(self._moments.mean[-1]) + rows @ self.coef_

    def _scale(self, rows: Array, kind: Literal["observation", "mean"]) -> Array:
        squared = row_variances(rows, self._solution.scale_matrix) + self._centre_scale_squared
        if kind == "observation":
            squared += self._solution.noise_scale_squared
        else:
            squared += self._missed_share * self._solution.noise_scale_squared
        return np.sqrt(squared)
