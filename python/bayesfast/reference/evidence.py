"""log p(y | α, γ) = (n/2)·log γ + ½·log|αP| − ½·log|A| − (γ/2)·RSS − (α/2)·mᵀPm + constant.

A = αP + γXᵀX is the posterior precision and m the posterior mean. In a basis where XᵀX = diag λ
and P = diag p, a step towards the maximum costs O(d). With g = Σ γλᵢ/(αpᵢ + γλᵢ), and
Gamma(a, b) on α and Gamma(c, e) on γ:

    MacKay   α ← (g + 2a)/(mᵀPm + 2b)              γ ← (n − g + 2c)/(RSS + 2e)
    EM       α ← (d + 2a)/(mᵀPm + tr PA⁻¹ + 2b)    γ ← (n + 2c)/(RSS + tr XᵀXA⁻¹ + 2e)
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.optimize import brentq

from .arrays import Array

# α/γ is sought within e^±100 of the largest λ, which reaches the noise floor of an exact fit.
LOG_RATIO_GRID = np.linspace(-100, 100, 801)


def _ratio_at(effective: float, data: Array, prior: Array) -> float:
    """Return the α/γ at which g = `effective`: 0 or ∞ if g is always below or above it."""

    def excess(log_ratio: float) -> float:
        return float(np.sum(data / (data + np.exp(log_ratio) * prior))) - effective

    low, high = np.log(data.max() or 1.0) + LOG_RATIO_GRID[[0, -1]]
    if excess(low) <= 0:
        return 0.0
    if excess(high) >= 0:
        return np.inf
    return float(np.exp(brentq(excess, low, high, xtol=1e-14)))


@dataclass(frozen=True)
class Evidence:
    """The evidence as a function of the two precisions. A precision left at None is learned."""

    count: float
    data: Array  # λ
    prior: Array  # p
    least_squares: Array  # the least-squares coefficients, in the same basis
    least_residual_sum: float
    prior_precision: float | None
    noise_precision: float | None
    prior_hyperprior: tuple[float, float]
    noise_hyperprior: tuple[float, float]

    def maximise(
        self, method: Literal["mackay", "em"], tol: float, max_iter: int
    ) -> tuple[float, float, int]:
        """Return α, γ and the number of steps."""
        low, high = self._ratio_bounds()
        # There can be several maxima, so start from the best point of a scan.
        ratios = np.unique(np.clip((self.data.max() or 1.0) * np.exp(LOG_RATIO_GRID), low, high))
        precisions = self._profile(ratios)[:, np.argmax(self._profiled_objective(ratios))]
        steps, change = 0, np.inf if low < high else 0.0
        while change > tol and steps < max_iter:
            updated = self._step(precisions, method)
            ratio = updated[0] / updated[1]
            if not low <= ratio <= high:
                updated = self._profile(np.clip([ratio], low, high))[:, 0]
            change = np.abs(np.log(updated / precisions)).max()
            precisions, steps = updated, steps + 1
        return float(precisions[0]), float(precisions[1]), steps

    def _ratio_bounds(self) -> tuple[float, float]:
        """Keep α and γ finite, by bounds on g, where no hyperprior's rate does it."""
        low, high = 0.0, np.inf
        if self.noise_precision is None and self.noise_hyperprior[1] == 0:
            low = _ratio_at(max(self.count - 1, self.count / 2), self.data, self.prior)
        if self.prior_precision is None and self.prior_hyperprior[1] == 0:
            if not self.data.any():
                return 1.0, 1.0  # Every column is constant, so any α is as good.
            high = _ratio_at(0.5, self.data, self.prior)
            if self.noise_precision is None:
                high = min(high, max(self._resolved_ratio(), low))
        return low, high

    def _resolved_ratio(self) -> float:
        """Hold γ/α to its standard error under no signal, times rank/n, or else to 1/mean(λ)."""
        values = (self.data / self.prior)[self.data > 0]
        spread = max(values @ values - values.sum() ** 2 / self.count, 0)
        return float(max(np.sqrt(spread / 2) * self.count / len(values), values.mean()))

    def _misfit(self, ratios: Array) -> Array:
        """Return RSS + (α/γ)·mᵀPm at each α/γ."""
        penalty = np.outer(ratios, self.prior)
        explained = self.data * self.least_squares**2
        return self.least_residual_sum + (penalty / (penalty + self.data)) @ explained

    def _profile(self, ratios: Array) -> Array:
        """Return the best α (first row) and γ (second row) at each α/γ."""
        if self.prior_precision is not None:
            prior = np.full_like(ratios, self.prior_precision)
            return np.array([prior, prior / ratios])
        if self.noise_precision is not None:
            noise = np.full_like(ratios, self.noise_precision)
        else:
            shape = self.count / 2 + self.prior_hyperprior[0] + self.noise_hyperprior[0]
            rate = self.prior_hyperprior[1] * ratios + self.noise_hyperprior[1]
            noise = shape / (self._misfit(ratios) / 2 + rate)
        return np.array([ratios * noise, noise])

    def _profiled_objective(self, ratios: Array) -> Array:
        """Return the log evidence plus the log hyperpriors of log α and log γ, up to a constant."""
        prior, noise = self._profile(ratios)
        value: Array = (self.count * np.log(noise) - noise * self._misfit(ratios)) / 2
        value -= np.log(self.prior + self.data / ratios[:, None]).sum(axis=1) / 2
        if self.prior_precision is None:
            value += self.prior_hyperprior[0] * np.log(prior) - self.prior_hyperprior[1] * prior
        if self.noise_precision is None:
            value += self.noise_hyperprior[0] * np.log(noise) - self.noise_hyperprior[1] * noise
        return value

    def _step(self, precisions: Array, method: Literal["mackay", "em"]) -> Array:
        prior, noise = precisions
        variances = 1 / (prior * self.prior + noise * self.data)
        determined = noise * self.data * variances
        shrunk = prior * self.prior * variances
        norm = self.prior @ (determined * self.least_squares) ** 2
        residual_sum = self.least_residual_sum + self.data @ (shrunk * self.least_squares) ** 2
        if method == "mackay":
            counts = [determined.sum(), self.count - determined.sum()]
            squares = [norm, residual_sum]
        else:
            counts = [len(self.data), self.count]
            squares = [norm + self.prior @ variances, residual_sum + self.data @ variances]

        shapes, rates = np.transpose([self.prior_hyperprior, self.noise_hyperprior])
        # With no signal at all α is infinite here, and the caller puts it back on its bound.
        with np.errstate(divide="ignore", invalid="ignore"):
            updated = (counts + 2 * shapes) / (squares + 2 * rates)
        return np.array([self.prior_precision or updated[0], self.noise_precision or updated[1]])
