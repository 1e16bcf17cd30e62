"""Textbook Gibbs samplers on standardised rows: each unknown in turn, given all the others."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np

from .arrays import Array
from .moments import Moments
from .posterior import Posterior


@dataclass(frozen=True)
class Standardised:
    """XᵀX, Xᵀy and yᵀy about the means, and the n of the formulas."""

    gram: Array
    overlaps: Array
    total: float
    count: float

    def residual_sum(self, coef: Array) -> float:
        return float(self.total - 2 * coef @ self.overlaps + coef @ self.gram @ coef)

    def draw_coef(self, penalties: Array, noise: float, rng: np.random.Generator) -> Array:
        """Draw from N(A⁻¹Xᵀy, σ²A⁻¹) for A = XᵀX + diag(penalties) and σ² = `noise`."""
        lower = np.linalg.cholesky(self.gram + np.diag(penalties))
        errors = np.sqrt(noise) * rng.standard_normal(len(penalties))
        return np.linalg.solve(lower.T, np.linalg.solve(lower, self.overlaps) + errors)


@dataclass(kw_only=True, eq=False)
class GibbsRegressor(ABC):
    """One chain, whose first fifth is discarded."""

    standardize: bool = True
    fit_intercept: bool = True
    steps: int = 5_000
    random_state: int | None = None

    @abstractmethod
    def _chain(self, data: Standardised, rng: np.random.Generator) -> Iterator[tuple[Array, float]]:
        """Yield the coefficients and σ² after each sweep."""

    def fit(self, X: Array, y: Array) -> Self:
        data, rng = self._standardise(X, y), np.random.default_rng(self.random_state)
        kept = islice(self._chain(data, rng), self.steps // 5, self.steps)
        coef, noise = map(np.array, zip(*kept, strict=True))
        self.draws_, self.noise_sd_ = coef / self._scales, np.sqrt(noise)
        self.coef_ = self.draws_.mean(axis=0)
        if self.fit_intercept:
            at_centre = rng.normal(y.mean(), self.noise_sd_ / np.sqrt(len(y)))
            self.draws_ = np.column_stack([at_centre - self.draws_ @ X.mean(axis=0), self.draws_])
        return self

    @property
    def posterior_(self) -> Posterior:
        """The Gaussian with the draws' moments."""
        return Posterior(self.draws_.mean(axis=0), np.atleast_2d(np.cov(self.draws_.T)), np.inf)

    def _standardise(self, X: Array, y: Array) -> Standardised:
        moments = Moments.from_rows(X, y, np.ones(len(y)), self.fit_intercept)
        self._scales = moments.scales if self.standardize else np.ones(X.shape[1])
        gram = moments.gram / np.outer(self._scales, self._scales)
        overlaps = moments.score(np.zeros(X.shape[1])) / self._scales
        return Standardised(gram, overlaps, float(moments.products[-1, -1]), moments.count)


@dataclass(kw_only=True, eq=False)
class SampledRidge(GibbsRegressor):
    """β ~ N(0, I/α), with gamma priors on α and on the noise precision."""

    prior_hyperprior: tuple[float, float]
    noise_hyperprior: tuple[float, float]

    def _chain(self, data: Standardised, rng: np.random.Generator) -> Iterator[tuple[Array, float]]:
        def draw_precision(prior: tuple[float, float], count: float, squares: float) -> float:
            return rng.gamma(prior[0] + count / 2) / (prior[1] + squares / 2)

        columns, prior, noise = len(data.overlaps), 1.0, 1.0
        while True:
            coef = data.draw_coef(np.full(columns, prior / noise), 1 / noise, rng)
            prior = draw_precision(self.prior_hyperprior, columns, float(coef @ coef))
            noise = draw_precision(self.noise_hyperprior, data.count, data.residual_sum(coef))
            yield coef, 1 / noise
