"""θ ~ t_ν(m, S), with covariance S·ν/(ν − 2). A Gaussian is the case ν = ∞."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from .arrays import Array


def variance_factor(df: float) -> float:
    """Return the variance of a Student-t of unit scale."""
    return 1 / (1 - 2 / df) if df > 2 else np.inf


def central_interval(location: Array, scale: Array, df: float, level: float) -> Array:
    """Return the lower and upper ends of Student-t intervals, one interval a row."""
    upper = (1 + level) / 2
    quantile = special.ndtri(upper) if np.isinf(df) else special.stdtrit(df, upper)
    return np.column_stack([location - quantile * scale, location + quantile * scale])


@dataclass(frozen=True)
class Posterior:
    """The distribution of the intercept (first, if fitted) and the coefficients."""

    mean: Array
    scale_matrix: Array
    df: float = np.inf

    @property
    def scale(self) -> Array:
        return np.sqrt(np.diag(self.scale_matrix))

    @property
    def std(self) -> Array:
        return self.scale * float(np.sqrt(variance_factor(self.df)))

    @property
    def cov(self) -> Array:
        if self.df <= 2:
            return np.full_like(self.scale_matrix, np.inf)
        return self.scale_matrix * variance_factor(self.df)

    def interval(self, level: float = 0.95) -> Array:
        return central_interval(self.mean, self.scale, self.df, level)

    def sample(self, size: int, random_state: int | np.random.Generator | None = None) -> Array:
        rng = np.random.default_rng(random_state)
        deviations = rng.standard_normal((size, len(self.mean)))
        if np.isfinite(self.df):
            deviations /= np.sqrt(rng.chisquare(self.df, (size, 1)) / self.df)
        return self.mean + deviations @ np.linalg.cholesky(self.scale_matrix).T

    def uncentred(self, column_means: Array) -> Self:
        """Move the intercept from the column means to the origin."""
        shift = np.eye(len(self.mean))
        shift[0, 1:] = -column_means
        return type(self)(shift @ self.mean, shift @ self.scale_matrix @ shift.T, self.df)
