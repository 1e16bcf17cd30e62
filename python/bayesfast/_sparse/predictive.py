"""The distribution of new observations under a relevance vector machine.

The variance that the choice of vectors adds has passed for noise in the fit. So it widens the
intervals for a mean or a probability, and leaves new observations as they are.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .. import _arguments as check
from .. import _core
from .._arguments import Floats, RandomState
from .._classify import MONTE_CARLO_DRAWS, BinaryPredictive
from .._input import Matrix
from .._regress import ClosedFormPredictive
from .basis import WeightedSum
from .missed import MissedSignal


class Signal(NamedTuple):
    """The regression function or log-odds: the kept kernels, plus what they miss."""

    kept: WeightedSum
    missed: MissedSignal | None

    def mean_and_scale(self, rows: Matrix, added: float, factor: float) -> tuple[Floats, Floats]:
        """Each row's mean, and ``factor`` times the root of its variance plus ``added``."""
        weights, kernel, vectors, kept, _ = self.kept
        if kernel and isinstance(vectors, np.ndarray) and len(kept):
            widening = added, factor
            mean, scale = kernel.means_and_scales(vectors, weights, rows, self.missed, widening)
            return mean, scale
        mean, scale = self.kept.blocks.map(
            rows, lambda values: np.array(weights.predict_with_scale(values, added, 1)).T
        ).T
        missed = self.missed.variances(kernel, rows) if kernel and self.missed else 0.0
        return mean.copy(), factor * np.sqrt(scale**2 + missed)

    def joint(self, rows: Matrix) -> Floats:
        joint = self.kept.weights.joint(self.kept.values(rows))
        if self.missed and (kernel := self.kept.kernel):
            joint += kernel.joint(rows, self.missed.variances(kernel, rows))
        return joint

    def draw(self, rows: Matrix, weights: Floats, rng: np.random.Generator) -> Floats:
        """A column for each draw of the weights."""
        draws = self.kept.blocks.map(rows, lambda values: _core.predict_draws(weights, values))
        if self.missed and (kernel := self.kept.kernel):
            root, rest = kernel.root(rows, self.missed.variances(kernel, rows))
            draws += rng.normal(0.0, rest[:, None], draws.shape)
            draws += root.T @ rng.standard_normal((len(root), draws.shape[1]))
        return draws


class KernelRegression(ClosedFormPredictive):
    """It takes the rows of X, and not their kernel values."""

    def __init__(self, of_values: ClosedFormPredictive, signal: Signal) -> None:
        super().__init__(of_values.posterior, of_values.noise_scale, of_values.selection_variance)
        self.signal = signal

    def mean(self, rows: Matrix) -> Floats:
        return self.signal.kept.means(rows)

    def _mean_and_scale(self, rows: Matrix, added: float, factor: float) -> tuple[Floats, Floats]:
        return self.signal.mean_and_scale(rows, added, factor)

    def _joint(self, rows: Matrix) -> Floats:
        return self.signal.joint(rows)

    def _means_under(self, draws: Floats, rows: Matrix, rng: np.random.Generator) -> Floats:
        return self.signal.draw(rows, draws, rng)


@dataclass
class KernelClassification(BinaryPredictive):
    """Its ``rows`` are those of X, and not their kernel values."""

    signal: Signal
    selection_variance: float

    def probabilities(self, approximation: str, random_state: RandomState) -> Floats:
        if approximation != "monte_carlo":
            return super().probabilities(approximation, random_state)
        # Each row's own distribution is all that matters, so one normal a draw serves every row.
        normals = check.generator(random_state).standard_normal(MONTE_CARLO_DRAWS)
        draws = np.column_stack([np.ones_like(normals), normals])
        rows = np.column_stack(self._mean_and_sd())
        return _core.probabilities(self.link.family.log_odds_of_draws(draws, rows, None))

    def log_odds(self, approximation: str = "exact") -> Floats:
        if approximation == "plugin":
            return self._shifted(self.signal.kept.means(self.rows))
        return _core.average_log_odds(*self._mean_and_sd(), approximation == "exact")

    def _mean_and_reach(self, quantile: float) -> tuple[Floats, Floats]:
        return self.signal.mean_and_scale(self.rows, self.selection_variance, quantile)

    def _predictors(self, draws: Floats, rng: np.random.Generator) -> Floats:
        return self.signal.draw(self.rows, draws, rng)

    def _mean_and_sd(self) -> tuple[Floats, Floats]:
        means, sds = self.signal.mean_and_scale(self.rows, 0.0, 1.0)
        return self._shifted(means), sds

    def _shifted(self, means: Floats) -> Floats:
        return means if self.offset is None else means + self.offset
