"""βⱼ ~ N(0, 1/αⱼ), with α found one column at a time (Tipping and Faul, 2003).

With C the covariance of y under the model without column φ, s = φᵀC⁻¹φ and q = φᵀC⁻¹y, the
column adds ℓ(α) = ½[q²/(α + s) − log(1 + s/α)] to the log evidence. That is highest at
α = s²/(q² − s) if q² > s, and otherwise at α = ∞, which prunes the column.

The evidence has many maxima. This climbs to the nearest one, and solves afresh at every step.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .arrays import Array, row_variances, solve


@dataclass(frozen=True)
class Expansion:
    """For every column, ΦᵀWΦ and the log-likelihood's gradient at the kept weights' mode."""

    gram: Array
    score: Array
    mean: Array


@dataclass(frozen=True)
class Rule:
    """`toll(k)` is the least gain for which a kth column is kept."""

    toll: Callable[[int], float]
    hyperprior: tuple[float, float] = (0.0, 0.0)
    least_precision: float = 0.0

    def best_step(self, precisions: Array, at: Expansion) -> tuple[int, float, float]:
        """Return the column whose change gains most, its new precision, and that gain."""
        count, best = int(np.isfinite(precisions).sum()), (0, float(precisions[0]), 0.0)
        for column, (s, q) in enumerate(zip(*_sparsity_and_quality(precisions, at), strict=True)):
            old, new = float(precisions[column]), self._best_precision(s, q)
            toll = self.toll(count + int(np.isinf(old)))
            if _worth(new, s, q) <= toll:
                new, gain = np.inf, 0.0 if np.isinf(old) else toll - _worth(old, s, q)
            elif np.isinf(old):
                gain = _worth(new, s, q) - toll
            else:
                shape, rate = self.hyperprior
                of_prior = shape * np.log(new / old) - rate * (new - old)
                gain = _worth(new, s, q) - _worth(old, s, q) + of_prior
            if gain > best[2]:
                best = column, new, gain
        return best

    def _best_precision(self, s: float, q: float) -> float:
        """The first mode of ℓ(α) + a·log α − bα."""
        if s <= 0 or q * q <= s:
            return np.inf
        if self.hyperprior == (0, 0):
            return max(s * s / (q * q - s), self.least_precision)
        (shape, rate), t = self.hyperprior, np.polynomial.Polynomial([0, 1])
        slope = (1 + t) - t * q * q / s + 2 * (shape - rate * s * t) * (1 + t) ** 2  # t = α/s
        roots = np.asarray(slope.trim().roots(), dtype=np.complex128)
        return s * float(roots.real[(roots.imag == 0) & (roots.real > 0)].min(initial=np.inf))


def toll_for_shape(columns: int, count: float) -> float:
    """Return 0 up to d = n/10, rising to log d at d = n."""
    return float(np.interp(columns / count, [0.1, 1], [0, np.log(max(columns, 1))]))


def toll_for_kernel(kept: int, count: float) -> float:
    """Return 0 up to 6% of the rows kept, rising to log n at 18%."""
    return float(np.interp(kept / count, [0.06, 0.18], [0, np.log(max(count, 1))]))


def _worth(precision: float, s: float, q: float) -> float:
    return float(q * q / (precision + s) - np.log1p(s / precision)) / 2


def _sparsity_and_quality(precisions: Array, at: Expansion) -> tuple[Array, Array]:
    kept = np.isfinite(precisions)
    cov = solve(at.gram[np.ix_(kept, kept)] + np.diag(precisions[kept]), at.mean)[1]
    sparsity, quality = np.diag(at.gram) - row_variances(at.gram[:, kept], cov), at.score.copy()
    sparsity[kept], quality[kept] = 1 / np.diag(cov) - precisions[kept], at.mean / np.diag(cov)
    return sparsity, quality
