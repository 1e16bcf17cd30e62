"""η(x) = b + Σ βⱼk(x, xⱼ), with βⱼ ~ N(0, 1/αⱼ): relevance vector machines (Tipping, 2001).

Both are automatic relevance determination among the columns of the kernel matrix. They take that
matrix for X, as `kernel="precomputed"` does; `kernel_matrix` makes it.
"""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from scipy.special import expit

from .ard import ARDRegression
from .arrays import Array, as_vector, centre, is_constant
from .logistic import BayesianLogisticRegression
from .moments import Moments
from .sequential import Expansion, Rule, toll_for_kernel


def kernel_matrix(
    rows: Array,
    X: Array,
    sample_weight: Array | None = None,
    *,
    kernel: Literal["rbf", "linear", "poly", "sigmoid"] = "rbf",
    gamma: float | Literal["standardize", "scale", "auto"] = "standardize",
    degree: int = 3,
    coef0: float = 0.0,
) -> Array:
    """Return k(row, xⱼ) for each of the rows and each training row xⱼ; 0 if xⱼ has no weight."""
    weights = as_vector(1.0 if sample_weight is None else sample_weight, len(X))
    if kernel == "linear":
        return np.asarray(rows @ X.T * (weights > 0))
    mean = np.average(X, axis=0, weights=weights)
    spread = np.sqrt(np.average((X - mean) ** 2, axis=0, weights=weights))
    if gamma == "standardize":
        varying = ~is_constant(mean, spread)
        variances = np.array([min(2 * _unusual_share(each, weights), 1) for each in X.T[varying]])
        multipliers = np.sqrt(variances / variances.sum()) / spread[varying]
        rows, X = ((each - mean)[:, varying] * multipliers for each in (rows, X))
        gamma = 1.0
    elif gamma == "scale":
        gamma = 1 / float(np.sum(spread**2 + (mean - mean.mean()) ** 2))
    elif gamma == "auto":
        gamma = 1 / X.shape[1]
    if kernel == "rbf":
        return np.asarray(np.exp(-gamma * cdist(rows, X, "sqeuclidean")) * (weights > 0))
    inner = gamma * rows @ X.T + coef0
    return np.asarray((inner**degree if kernel == "poly" else np.tanh(inner)) * (weights > 0))


def _unusual_share(column: Array, weights: Array) -> float:
    """The share of the weight that is not at the column's commonest value."""
    totals = np.bincount(np.unique(column, return_inverse=True)[1], weights)
    return float(1 - totals.max() / weights.sum())


@dataclass(kw_only=True, eq=False)
class RelevanceVectorRegressor(ARDRegression):
    """Its attributes cover every training row, kept or not."""

    tol: float = 1e-4

    def fit(self, X: Array, y: Array, sample_weight: Array | None = None) -> Self:
        """Kernels fit any y, so weights sum to the distinct rows, unless twins show the noise."""
        weights = as_vector(1.0 if sample_weight is None else sample_weight, len(y))
        rows = np.column_stack([X, y])[weights > 0]
        distinct = len(np.unique(rows, axis=0))
        if 1 < distinct == len(np.unique(rows[:, :-1], axis=0)):
            weights = weights * min(distinct / weights.sum(), 1)
        return super().fit(X, y, weights)

    def _toll(self, kept: int, moments: Moments) -> float:
        return toll_for_kernel(kept, moments.count) if self.min_gain == "auto" else self.min_gain


@dataclass(kw_only=True, eq=False)
class RelevanceVectorClassifier:
    """At the mode, Laplace's approximation is least squares with row weights p(1 − p).

    `start` is α in the user's units, and `widest_prior` bounds a standardised column's prior sd.
    The fit is `laplace_`, a logistic regression on the columns that `relevance_` lists.
    """

    min_gain: float | Literal["auto"] = "auto"
    fit_intercept: bool = True
    widest_prior: float = np.inf
    tol: float = 1e-4
    max_iter: int = 10_000
    start: Array | None = None

    def fit(
        self,
        X: Array,
        y: NDArray[Any],
        sample_weight: Array | None = None,
        offset: Array | None = None,
    ) -> Self:
        weights = as_vector(1.0 if sample_weight is None else sample_weight, len(y))
        moments = Moments.from_rows(X, np.zeros(len(y)), weights, self.fit_intercept)
        scales, events = moments.scales, y == np.unique(y)[1]
        standardised = (X - moments.mean[:-1]) * moments.varying / scales
        rule = Rule(lambda kept: self._toll(kept, moments), least_precision=self.widest_prior**-2)
        precisions = (np.inf if self.start is None else self.start) / scales**2
        for step in range(self.max_iter + 1):
            kept = self.relevance_ = np.flatnonzero(np.isfinite(precisions))
            self.prior_precision_ = (precisions * scales**2)[kept]
            self.laplace_ = BayesianLogisticRegression(
                fit_intercept=self.fit_intercept,
                prior_precision=self.prior_precision_ if len(kept) else 1.0,
            ).fit(self.columns(X), y, weights, offset)
            coef, columns = self.laplace_.coef_[0], standardised.copy()
            logits = self.laplace_.intercept_ + self.columns(X) @ coef
            logits += 0.0 if offset is None else offset
            curvatures = weights * expit(logits) * expit(-logits)
            if self.fit_intercept:
                centre(columns, curvatures)
            score = columns.T @ (weights * (events - expit(logits)))
            at = Expansion(
                columns.T * curvatures @ columns, score, coef[: len(kept)] * scales[kept]
            )
            column, new, self.next_gain_ = rule.best_step(precisions, at)
            if self.next_gain_ <= self.tol or step == self.max_iter:
                break
            # The expansion moves with the mode, so whole steps can overshoot back and forth.
            old = precisions[column]
            precisions[column] = np.sqrt(old * new) if np.isfinite(old * new) else new
        self.log_evidence_ = self.laplace_.log_evidence_
        return self

    def columns(self, X: Array) -> Array:
        """Return the kept columns of a kernel matrix, or one of zeros if there is none."""
        return X[:, self.relevance_] if len(self.relevance_) else np.zeros((len(X), 1))

    def _toll(self, kept: int, moments: Moments) -> float:
        return toll_for_kernel(kept, moments.total) if self.min_gain == "auto" else self.min_gain
