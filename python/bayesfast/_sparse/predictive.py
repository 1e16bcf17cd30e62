"""The distribution of new observations under a relevance vector machine.

The variance that the choice of vectors adds has passed for noise in the fit. So it widens the
intervals for a mean or a probability, and leaves new observations as they are.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .. import _arguments as check
from .. import _core
from .._arguments import Floats, RandomState
from .._classify import MONTE_CARLO_DRAWS, BinaryPredictive
from .._input import Array, Matrix
from .._posterior import GaussianPosterior
from .basis import WeightedSum
from .missed import MissedSignal


class Signal(NamedTuple):
    """The regression function or log-odds: the kept kernels, plus what they miss."""

    kept: WeightedSum
    missed: MissedSignal | None

    def moments(self, rows: Matrix, added_variance: float = 0.0) -> Sequence[Floats]:
        """The means and the variances."""
        weights, kernel, vectors, kept, _ = self.kept
        if kernel and isinstance(vectors, np.ndarray) and len(kept):
            return kernel.moments(vectors, weights, rows, self.missed, added_variance)
        both = self.kept.blocks.map(
            rows,
            lambda values, _: np.array(weights.predict_with_scale(values, added_variance, 1)).T,
        )
        missed = self.missed.variances(kernel, rows) if kernel and self.missed else 0.0
        return both[:, 0].copy(), both[:, 1] ** 2 + missed

    def ends(self, rows: Matrix, added_variance: float, quantile: float) -> Floats:
        means, variances = self.moments(rows, added_variance)
        reach = quantile * np.sqrt(variances)
        return np.column_stack([means - reach, means + reach])

    def joint(self, rows: Matrix) -> Floats:
        joint = self.kept.weights.joint(self.kept.values(rows))
        if self.missed and (kernel := self.kept.kernel):
            joint += kernel.joint(rows, self.missed.variances(kernel, rows))
        return joint

    def draw(self, rows: Matrix, weights: Floats, rng: np.random.Generator) -> Floats:
        """A column for each draw of the weights."""
        draws = self.kept.blocks.map(rows, lambda values, _: _core.predict_draws(weights, values))
        if self.missed and (kernel := self.kept.kernel):
            root, rest = kernel.root(rows, self.missed.variances(kernel, rows))
            draws += rng.normal(0.0, rest[:, None], draws.shape)
            draws += root.T @ rng.standard_normal((len(root), draws.shape[1]))
        return draws


class KernelRegression(NamedTuple):
    posterior: GaussianPosterior
    signal: Signal
    noise_variance: float
    selection_variance: float

    def mean(self, rows: Matrix) -> Floats:
        return self.signal.kept.means(rows)

    def mean_and_std(self, rows: Matrix) -> tuple[Floats, Floats]:
        means, variances = self.signal.moments(rows, self.noise_variance)
        return means, np.sqrt(variances, out=variances)

    def cov(self, rows: Matrix) -> Floats:
        joint = self.signal.joint(rows)
        joint[np.diag_indices_from(joint)] += self.noise_variance
        return joint

    def interval(self, rows: Matrix, level: float, noisy: bool) -> Floats:
        added = self.noise_variance if noisy else self.selection_variance
        return self.signal.ends(rows, added, self.posterior._quantile(level))

    def sample(self, rows: Matrix, size: int, rng: np.random.Generator) -> Floats:
        draws = self.signal.draw(rows, self.posterior.sample(size, rng), rng)
        draws += rng.normal(0.0, self.noise_variance**0.5, draws.shape)
        return draws

    def log_density(self, rows: Matrix, observed: Array) -> Floats:
        mean, std = self.mean_and_std(rows)
        return self.posterior._log_density((observed - mean) / std) - np.log(std)


@dataclass
class KernelClassification(BinaryPredictive):
    """Its ``rows`` are those of X, and not their kernel values."""

    signal: Signal
    selection_variance: float

    def probabilities(self, approximation: str, random_state: RandomState) -> Floats:
        if approximation != "monte_carlo":
            return super().probabilities(approximation, random_state)
        means, variances = self._moments()
        # Each row's own distribution is all that matters, so one normal a draw serves every row.
        normals = check.generator(random_state).standard_normal(MONTE_CARLO_DRAWS)
        draws = np.column_stack([np.ones_like(normals), normals])
        rows = np.column_stack([means, np.sqrt(variances)])
        return _core.probabilities(self.link.family.log_odds_of_draws(draws, rows, None, "exact"))

    def log_odds(self, approximation: str = "exact") -> Floats:
        if approximation == "plugin":
            return self._shifted(self.signal.kept.means(self.rows))
        return _core.average_log_odds(*self._moments(), approximation == "exact")

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        draws = self.signal.draw(self.rows, self.posterior.sample(size, rng), rng)
        return rng.random(draws.shape) < self._probability(draws)

    def _ends(self, quantile: float) -> Floats:
        return self.signal.ends(self.rows, self.selection_variance, quantile)

    def _moments(self) -> tuple[Floats, Floats]:
        means, variances = self.signal.moments(self.rows)
        return self._shifted(means), variances

    def _shifted(self, means: Floats) -> Floats:
        return means if self.offset is None else means + self.offset
