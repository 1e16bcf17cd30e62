"""Predictions by blocks of rows, since all their kernel values may not fit in memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .. import _core
from .._arguments import Floats
from .._classify import BinaryPredictive
from .._input import Array, Matrix, count_rows, ensure_usable, numbers_in_a_row, slice_rows
from .._posterior import Posterior
from .._regress import ClosedFormPredictive

BLOCK_NUMBERS = 1 << 20
FEWEST_ROWS = 64
# The posterior takes the choice of vectors as known, so its own 95% intervals for a probability
# cover about 75%. This factor on the sd of the log-odds was set by simulation to make up for that.
WIDENING = 1.8


class Blocks(NamedTuple):
    """``evaluate`` turns rows into their kernel values, at most ``width`` for each."""

    evaluate: Callable[[Matrix], Array]
    width: int

    def each(self, rows: Matrix) -> Iterator[tuple[Array, slice]]:
        """Each block's kernel values, and its span of rows."""
        n_rows = count_rows(rows)
        size = max(BLOCK_NUMBERS // max(self.width, numbers_in_a_row(rows), 1), FEWEST_ROWS)
        if n_rows <= size:
            yield self.evaluate(rows), slice(None)
            return
        ensure_usable(rows)  # so that a message counts rows from the first block
        for first in range(0, n_rows, size):
            span = slice(first, min(first + size, n_rows))
            yield self.evaluate(slice_rows(rows, span)), span

    def map(self, rows: Matrix, work: Callable[[Array, slice], Array]) -> Array:
        results = [work(values, span) for values, span in self.each(rows)]
        return results[0] if len(results) == 1 else np.concatenate(results)


class BlockedRegression(NamedTuple):
    whole: ClosedFormPredictive
    blocks: Blocks

    @property
    def posterior(self) -> Posterior:
        return self.whole.posterior

    def mean(self, rows: Matrix) -> Floats:
        return self.blocks.map(rows, lambda values, _: self.whole.mean(values))

    def mean_and_std(self, rows: Matrix) -> tuple[Floats, Floats]:
        both = self.blocks.map(rows, lambda values, _: np.array(self.whole.mean_and_std(values)).T)
        return both[:, 0], both[:, 1]

    def cov(self, rows: Matrix) -> Floats:
        return self.whole.cov(self.blocks.evaluate(rows))

    def interval(self, rows: Matrix, level: float, noisy: bool) -> Floats:
        return self.blocks.map(rows, lambda values, _: self.whole.interval(values, level, noisy))

    def sample(self, rows: Matrix, size: int, rng: np.random.Generator) -> Floats:
        draws = self.posterior.sample(size, rng)
        means = self.blocks.map(rows, lambda values, _: _core.predict_draws(draws, values))
        means += rng.normal(0.0, self.whole.noise_scale, means.shape)
        return means

    def log_density(self, rows: Matrix, observed: Array) -> Floats:
        return self.blocks.map(
            rows, lambda values, span: self.whole.log_density(values, observed[span])
        )


@dataclass
class BlockedClassification(BinaryPredictive):
    """Its ``rows`` are those of X, and not yet their kernel values."""

    blocks: Blocks

    def log_odds(self, approximation: str = "exact") -> Floats:
        return self._joined(lambda block: block.log_odds(approximation))

    def _ends(self, quantile: float) -> Floats:
        return self._joined(lambda block: block._ends(WIDENING * quantile))

    def _predictors(self, draws: Floats) -> Floats:
        return self._joined(lambda block: block._predictors(draws))

    def _log_odds_of(self, draws: Floats, approximation: str) -> Floats:
        return self._joined(lambda block: block._log_odds_of(draws, approximation))

    def _joined(self, work: Callable[[BinaryPredictive], Floats]) -> Floats:
        def of_block(values: Array, span: slice) -> Floats:
            offset = None if self.offset is None else self.offset[span]
            return work(BinaryPredictive(self.posterior, self.link, values, offset))

        return self.blocks.map(self.rows, of_block)
