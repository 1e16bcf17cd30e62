"""βⱼ ~ N(0, σ²vⱼ) and p(σ²) ∝ 1/σ², where the prior on vⱼ makes a horseshoe, Laplace or Student-t.

A half-Cauchy scale s is sampled through s² | ξ ~ IG(½, 1/ξ), ξ ~ IG(½, 1) (Makalic and Schmidt
2016), and the Laplace prior as in Park and Casella (2008).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .arrays import Array
from .gibbs import GibbsRegressor, Standardised


@dataclass(kw_only=True, eq=False)
class ShrinkageRegression(GibbsRegressor):
    """For "variational" and "em", `steps` counts iterations, and `cov_` replaces `posterior_`."""

    prior: str = "horseshoe"
    hyperprior: tuple[float, float] | None = None
    method: str = "mcmc"

    def fit(self, X: Array, y: Array) -> Self:
        if self.method == "mcmc":
            return super().fit(X, y)
        data = self._standardise(X, y)
        variances, square = np.ones(X.shape[1]), self._first_square()
        for _ in range(self.steps):
            cov = np.linalg.inv(data.gram + np.diag(1 / variances))
            coef = cov @ data.overlaps
            noise = (data.total - coef @ data.overlaps) / data.count
            expected = coef**2 / noise + np.diag(cov)
            variances = self._variances(expected, square)
            square = self._best_square(data, variances, square)
        curvature = self._curvature(coef**2 / noise, expected, square) / variances
        freedom = max(data.count - np.sum(cov * data.gram), 4)
        noise *= freedom / (freedom - 2)
        response = noise * np.linalg.inv(data.gram + np.diag(curvature))
        self.cov_ = response / np.outer(self._scales, self._scales)
        for _ in range(self.steps if self.method == "em" else 0):
            coef = np.linalg.solve(data.gram + np.diag(1 / variances), data.overlaps)
            noise = (data.total - coef @ data.overlaps) / (data.count + len(coef) + 2)
            variances = np.maximum(self._variances(coef**2 / noise, square), 1e-30)
        self.coef_, self.noise_precision_ = coef / self._scales, 1 / noise
        self.global_scale_ = np.sqrt(square)
        return self

    def _half_student(self, data: Standardised) -> tuple[float, float]:
        """(ν + 1)/2 and ντ₀², where by default p(τ) ∝ (ντ₀² + τ²)^(−(ν + 1)/2)."""
        if self.prior == "laplace":
            return 1.5, 1 / _varying(data)
        freedom = min(max(_varying(data) / data.count, 1), 5)
        return (freedom + 1) / 2, freedom * _odds(data) / data.count

    def _first_square(self) -> float:
        """τ², which for a Student-t is the rate of its gamma."""
        return self.hyperprior[1] if self.hyperprior and self.prior == "student_t" else 1.0

    def _variances(self, expected: Array, square: float) -> Array:
        """Return 1/E[1/vⱼ] given E[βⱼ²/σ²]."""
        if self.prior == "laplace":
            return np.sqrt(square * expected)
        shape = self.hyperprior[0] if self.hyperprior else 1.0
        return (square + expected / 2) / (shape + 0.5)

    def _curvature(self, squares: Array, expected: Array, square: float) -> Array:
        """Return the slope of mⱼ/vⱼ in mⱼ as a share of 1/vⱼ, which is kept above a tenth."""
        reach = expected if self.prior == "laplace" else square + expected / 2
        return np.maximum(1 - squares / reach, 0.1)

    def _best_square(self, data: Standardised, variances: Array, square: float) -> float:
        """One fixed-point step towards the mode of log τ."""
        (power, spread), columns = self._half_student(data), len(variances)
        if self.prior == "laplace":
            shape, rate = self.hyperprior or (power * square / (spread + square) - 0.5, 0.0)
            return float((rate + np.sum(variances + square) / 2) / (shape + columns))
        if self.hyperprior is not None:
            return square
        return float((columns + 0.5) / (np.sum(1 / variances) + power / (spread + square)))

    def _chain(self, data: Standardised, rng: np.random.Generator) -> Iterator[tuple[Array, float]]:
        def inverse_gamma(shape: float, rate: Any) -> Any:
            return rate / rng.gamma(shape, size=np.shape(rate))

        (shape, rate), columns = self.hyperprior or (1.0, 1.0), len(data.overlaps)
        power, spread = self._half_student(data)
        variances, noise, square = np.ones(columns), data.total / data.count, self._first_square()
        while True:
            coef = data.draw_coef(1 / variances, noise, rng)
            squares = data.residual_sum(coef) + coef**2 @ (1 / variances)
            noise = inverse_gamma((data.count + columns) / 2, squares / 2)
            halves = coef**2 / (2 * noise)
            mixing = inverse_gamma(1, 1 / square + data.count / _odds(data) ** 2)
            if self.prior == "laplace":
                variances = 1 / rng.wald(1 / np.sqrt(2 * halves * square), 1 / square)
                if self.hyperprior is None:
                    # Given this auxiliary rate, the half-t is a gamma on 1/τ².
                    shape, rate = power - 0.5, rng.gamma(power) / (1 / spread + 1 / square)
                square = inverse_gamma(shape + columns, rate + variances.sum() / 2)
            elif self.prior == "student_t":
                variances = inverse_gamma(shape + 0.5, square + halves)
                if self.hyperprior is None:
                    auxiliary = rng.gamma(power) / (spread + square)
                    square = rng.gamma(columns + 0.5) / (auxiliary + np.sum(1 / variances))
            else:
                own_mixing = inverse_gamma(1, 1 + square / variances)
                own = inverse_gamma(1, 1 / own_mixing + halves / square)
                square = inverse_gamma((columns + 1) / 2, 1 / mixing + np.sum(halves / own))
                variances = square * own
            yield coef, noise


def _varying(data: Standardised) -> int:
    """d, in which constant columns do not count."""
    return max(int(np.count_nonzero(np.diag(data.gram))), 1)


def _odds(data: Standardised) -> float:
    """p₀/(d − p₀), for p₀ expected effects."""
    expected = min(5, _varying(data) / 2)
    return expected / (_varying(data) - expected)
