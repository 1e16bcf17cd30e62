"""y ~ N(Xβ, 1/γ) and βⱼ ~ N(0, 1/αⱼ). With A = diag(α) + γXᵀX on the kept columns, m = γA⁻¹Xᵀy:

    log evidence = −(n/2)·log 2π + (n/2)·log γ + ½·Σ log αⱼ − ½·log|A| − (γ/2)·RSS − ½·Σ αⱼmⱼ²

After each step in α, γ ← (n − g + 2c)/(RSS + 2e), with g = Σ(1 − αⱼA⁻¹ⱼⱼ) and γ ~ Gamma(c, e).
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from .arrays import Array, solve
from .moments import Moments
from .regressor import Regressor, Solution
from .sequential import Expansion, Rule, toll_for_shape

# Signal passes for noise at first, so the noise starts low and is held there for these steps.
HELD_STEPS = 10


@dataclass(frozen=True)
class SparseSolution(Solution):
    prior_precision: Array
    next_gain: float


@dataclass(kw_only=True, eq=False)
class ARDRegression(Regressor[SparseSolution]):
    """`start` is (α, γ) in the user's units. With `max_iter=0` the fit is the posterior there."""

    min_gain: float | Literal["auto"] = "auto"
    prior_hyperprior: tuple[float, float] | None = None
    noise_hyperprior: tuple[float, float] | None = None
    tol: float = 1e-10
    max_iter: int = 100_000
    start: tuple[Array, float] | None = None

    @property
    def prior_precision_(self) -> Array:
        return self._solution.prior_precision

    @property
    def noise_precision_(self) -> float:
        return 1 / self._solution.noise_scale_squared

    @property
    def next_gain_(self) -> float:
        """What one more step, in a column or in the noise, would add to the objective."""
        return self._solution.next_gain

    @property
    def _lets_noise_vanish(self) -> bool:
        return (self.noise_hyperprior or (0, 0))[1] == 0

    @property
    def _missed_share(self) -> float:
        pruned = self._moments.varying @ np.isinf(self.prior_precision_)
        return min(2 * float(np.log1p(pruned)) / self._total, 1.0)

    def _toll(self, kept: int, moments: Moments) -> float:
        if self.min_gain == "auto":
            return toll_for_shape(int(moments.varying.sum()), moments.count)
        return self.min_gain

    def _solve(self, moments: Moments, prior_mean: Array) -> SparseSolution:
        scales, held = moments.scales, HELD_STEPS * (self.start is None)
        gram = moments.gram / np.outer(scales, scales)
        with_target = moments.score(0 * scales) / scales
        rule = Rule(lambda kept: self._toll(kept, moments), self.prior_hyperprior or (0.0, 0.0))
        shape, rate = self.noise_hyperprior or (0.0, 0.0)
        precisions, noise = self.start or (np.inf * scales, 10 / moments.response_scale**2)
        precisions = precisions / scales**2
        for step in range(self.max_iter + 1):
            kept, coef = np.isfinite(precisions), np.zeros(len(scales))
            hessian = noise * gram[np.ix_(kept, kept)] + np.diag(precisions[kept])
            mean, cov, log_determinant = solve(hessian, noise * with_target[kept])
            coef[kept] = mean / scales[kept]
            at = Expansion(noise * gram, noise * moments.score(coef) / scales, mean)
            column, new, gain = rule.best_step(precisions, at)
            spare = moments.count - np.sum(1 - precisions[kept] * np.diag(cov)) + 2 * shape
            better_noise = float(spare) / (moments.residual_sum(coef) + 2 * rate)
            gain = max(gain, float(spare * np.log(better_noise / noise) ** 2) / 4)
            if gain <= self.tol or step == self.max_iter:
                break
            precisions[column], noise = new, noise if step < held else better_noise

        scale_matrix = np.zeros_like(gram)
        scale_matrix[np.ix_(kept, kept)] = cov / np.outer(scales[kept], scales[kept])
        fit = moments.count * np.log(noise) - noise * moments.residual_sum(coef)
        prior = np.sum(np.log(precisions[kept]) - precisions[kept] * mean**2)
        evidence = moments.log_evidence_constant + float(fit + prior - log_determinant) / 2
        return SparseSolution(
            coef, scale_matrix, 1 / noise, np.inf, evidence, precisions * scales**2, gain
        )
