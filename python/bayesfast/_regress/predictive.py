"""The distribution of new observations, given rows that have been read."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .. import _core
from .._arguments import Floats
from .._input import Array, Matrix
from .._posterior import GaussianPosterior, Posterior


class Predictive(Protocol):
    @property
    def posterior(self) -> Posterior: ...

    def mean(self, rows: Matrix) -> Floats: ...

    def mean_and_std(self, rows: Matrix) -> tuple[Floats, Floats]: ...

    def cov(self, rows: Matrix) -> Floats: ...

    def interval(self, rows: Matrix, level: float, noisy: bool) -> Floats: ...

    def sample(self, rows: Matrix, size: int, rng: np.random.Generator) -> Floats: ...

    def log_density(self, rows: Matrix, observed: Array) -> Floats: ...


@dataclass(slots=True)
class ClosedFormPredictive:
    """Gaussian or Student-t, as the posterior is.

    ``selection_variance`` is the part of the noise that may be signal, and so belongs to the mean.
    """

    posterior: GaussianPosterior
    noise_scale: float
    selection_variance: float = 0.0

    def mean(self, rows: Matrix) -> Floats:
        return self.posterior._gaussian.predict(rows)

    def mean_and_std(self, rows: Matrix) -> tuple[Floats, Floats]:
        return self._mean_and_scale(rows, self.noise_scale**2, math.sqrt(self.posterior._inflation))

    def cov(self, rows: Matrix) -> Floats:
        joint = self._joint(rows)
        joint[np.diag_indices_from(joint)] += self.noise_scale**2
        return self.posterior._inflated(joint)

    def interval(self, rows: Matrix, level: float, noisy: bool) -> Floats:
        added = self.noise_scale**2 if noisy else self.selection_variance
        mean, reach = self._mean_and_scale(rows, added, self.posterior._quantile(level))
        return np.column_stack([mean - reach, mean + reach])

    def sample(self, rows: Matrix, size: int, rng: np.random.Generator) -> Floats:
        draws, noise_factors = self.posterior._draw(size, rng)
        means = self._means_under(draws, rows, rng)
        noise = rng.standard_normal(means.shape)
        noise *= self.noise_scale * np.ravel(noise_factors)
        return np.add(means, noise, out=means)

    def log_density(self, rows: Matrix, observed: Array) -> Floats:
        mean, scale = self._mean_and_scale(rows, self.noise_scale**2, 1.0)
        return self.posterior._log_density((observed - mean) / scale) - np.log(scale)

    def _mean_and_scale(self, rows: Matrix, added: float, factor: float) -> tuple[Floats, Floats]:
        mean, scale = self.posterior._gaussian.predict_with_scale(rows, added, factor)
        return mean, scale

    def _joint(self, rows: Matrix) -> Floats:
        return self.posterior._gaussian.joint(rows)

    def _means_under(self, draws: Floats, rows: Matrix, rng: np.random.Generator) -> Floats:
        return _core.predict_draws(draws, rows)
