"""The distribution of new labels, given rows that have been read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

import numpy as np
from scipy import special

from .. import _arguments as check
from .. import _core
from .._arguments import Floats, RandomState
from .._input import Array, Matrix, count_rows
from .._posterior import GaussianPosterior, Posterior, SampledPosterior, SoftmaxPosterior

APPROXIMATIONS = ("exact", "probit", "plugin", "monte_carlo")
MONTE_CARLO_DRAWS = 4000


class Link(NamedTuple):
    """P(y = 1) = ``probability``(η)"""

    family: _core.Family
    probability: Callable[[Floats], Floats]


LINKS = {
    "logit": Link(_core.Family.LOGIT, special.expit),
    "probit": Link(_core.Family.PROBIT, special.ndtr),
}


@dataclass
class BinaryPredictive:
    posterior: Posterior
    link: Link
    rows: Matrix
    offset: Array | None

    def codes(self) -> Array:
        if not isinstance(posterior := self.posterior, SampledPosterior):
            # For a Gaussian posterior the plug-in crosses ½ at the same place, and costs far less.
            return self.log_odds("plugin") > 0
        draws = posterior._pooled
        # The draws' covariance spares most rows the average, but costs as much as 2d rows to find.
        if draws.shape[1] > min(len(draws) / 8, max(count_rows(self.rows) / 4, 128)):
            return self._log_odds_of(draws) > 0
        return self.link.family.leanings(draws, posterior._gaussian, self.rows, self.offset) > 0

    def probabilities(self, approximation: str, random_state: RandomState) -> Floats:
        if approximation != "monte_carlo" or isinstance(self.posterior, SampledPosterior):
            return _core.probabilities(self.log_odds(approximation))
        draws = self.posterior.sample(MONTE_CARLO_DRAWS, random_state)
        return _core.probabilities(self._log_odds_of(draws))

    def log_odds(self, approximation: str = "exact") -> Floats:
        posterior = self.posterior
        if isinstance(posterior, SampledPosterior) and approximation != "probit":
            is_plugin = approximation == "plugin"
            return self._log_odds_of(posterior.mean[None] if is_plugin else posterior._pooled)
        assert isinstance(posterior, GaussianPosterior | SampledPosterior)
        return self.link.family.log_odds(posterior._gaussian, self.rows, self.offset, approximation)

    def log_density(self, codes: Array) -> Floats:
        log_odds = self.log_odds()
        return special.log_expit(np.where(codes, log_odds, -log_odds))

    def interval(self, level: float) -> Floats:
        if isinstance(self.posterior, GaussianPosterior):
            mean, reach = self._mean_and_reach(self.posterior._quantile(level))
            return self._probability(np.column_stack([mean - reach, mean + reach]))
        assert isinstance(self.posterior, SampledPosterior)
        ends = _core.quantiles_of_draws(self.posterior._pooled, self.rows, check.tail(level))
        return self._probability(ends)

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        predictors = self._predictors(self.posterior.sample(size, rng), rng)
        return rng.random(predictors.shape) < self._probability(predictors)

    def _mean_and_reach(self, quantile: float) -> Sequence[Floats]:
        """Of each row's linear predictor, less its offset: the mean, and so many sds."""
        assert isinstance(self.posterior, GaussianPosterior)
        return self.posterior._gaussian.predict_with_scale(self.rows, 0.0, quantile)

    def _predictors(self, draws: Floats, rng: np.random.Generator) -> Floats:
        return _core.predict_draws(draws, self.rows)

    def _log_odds_of(self, draws: Floats) -> Floats:
        return self.link.family.log_odds_of_draws(draws, self.rows, self.offset)

    def _probability(self, predictors: Floats) -> Floats:
        if self.offset is not None:
            predictors += self.offset[:, None]
        return self.link.probability(predictors)


class SoftmaxPredictive(NamedTuple):
    posterior: SoftmaxPosterior
    rows: Matrix

    def codes(self) -> Array:
        return _core.most_probable_classes(self.posterior._gaussian, self.rows).astype(np.intp)

    def probabilities(
        self, approximation: str = "exact", random_state: RandomState = None
    ) -> Floats:
        classes = self.posterior._predictors
        if approximation == "probit":
            refuse_classes('approximation="probit"', classes)
        if approximation == "monte_carlo":
            draws = self.posterior.sample(MONTE_CARLO_DRAWS, random_state)
            by_class = draws.reshape(MONTE_CARLO_DRAWS * classes, -1)
            return _core.class_probabilities_of_draws(by_class, classes, self.rows)
        gaussian = self.posterior._gaussian
        return _core.class_probabilities(gaussian, self.rows, approximation == "exact")

    def log_odds(self) -> Floats:
        return _log_odds_against_rest(self.probabilities())

    def log_density(self, codes: Array) -> Floats:
        return np.log(self.probabilities()[np.arange(len(codes)), codes.astype(np.intp)])

    def interval(self, level: float) -> Floats:
        refuse_classes("predict_interval", self.posterior._predictors)

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        classes = self.posterior._predictors
        draws = self.posterior.sample(size, rng).reshape(size * classes, -1)
        logits = _core.predict_draws(draws, self.rows).reshape(count_rows(self.rows), size, classes)
        logits += rng.gumbel(size=logits.shape)
        return np.asarray(logits.argmax(axis=2))


def _log_odds_against_rest(probabilities: Floats) -> Floats:
    # Summing the rest, rather than taking p from 1, keeps the digits of a confident row.
    rest = probabilities @ (1 - np.eye(probabilities.shape[1]))
    return np.log(probabilities) - np.log(rest)


def refuse_classes(what: str, classes: int) -> NoReturn:
    raise ValueError(f"{what} supports only two classes, but there are {classes}.")
