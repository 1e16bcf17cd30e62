"""The predictive, and the fitted record, of a regressor whose posterior is given by draws."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple, Self

import numpy as np

from .. import _arguments as check
from .. import _core
from .._arguments import Floats, RandomState
from .._cached import cached_property
from .._input import Array, Matrix, Schema
from .._loo import LooResult, by_importance_sampling
from .._mcmc import MCMC, request
from .._posterior import GaussianPosterior, SampledPosterior
from .._progress import progress_bar
from .._state import State
from .predictive import ClosedFormPredictive


@dataclass(frozen=True)
class SampledPredictive:
    """The mixture, over the draws, of Gaussians with each draw's own noise."""

    posterior: SampledPosterior

    @property
    def noise_scale(self) -> float:
        # The root mean square, since on wide data the precision has no posterior mean.
        return float(np.sqrt(np.mean(self._draws[1] ** 2)))

    def mean(self, rows: Matrix) -> Floats:
        return _core.predict_draws(self.posterior.mean[None], rows)[:, 0]

    def mean_and_std(self, rows: Matrix) -> tuple[Floats, Floats]:
        return self._moments.mean_and_std(rows)

    def cov(self, rows: Matrix) -> Floats:
        return self._moments.cov(rows)

    def interval(self, rows: Matrix, level: float, noisy: bool) -> Floats:
        if noisy:
            return _core.mixture_intervals(self._draws, rows, check.tail(level))
        return _core.quantiles_of_draws(self.posterior._pooled, rows, check.tail(level))

    def sample(self, rows: Matrix, size: int, rng: np.random.Generator) -> Floats:
        draws, noise = self._draws
        picked = rng.choice(len(draws), size, replace=size > len(draws))
        means = _core.predict_draws(draws[picked], rows)
        means += rng.normal(0.0, noise[picked], means.shape)
        return means

    def log_density(self, rows: Matrix, observed: Array) -> Floats:
        values = np.require(observed, np.float64, ["C", "A"])
        return _core.mixture_log_densities(self._draws, rows, values)

    def leave_one_out(self, rows: Matrix, observed: Array, weights: Array | None) -> LooResult:
        logs = partial(_core.log_likelihoods_of_numbers, self._draws, rows, observed)
        return by_importance_sampling(self.posterior, logs, observed, weights, labels=False)

    @cached_property
    def _moments(self) -> ClosedFormPredictive:
        """The Gaussian predictive that has the same means and covariances."""
        gaussian = GaussianPosterior(self.posterior._schema, self.posterior._gaussian)
        return ClosedFormPredictive(gaussian, self.noise_scale)

    @property
    def _draws(self) -> tuple[Floats, Floats]:
        return self.posterior._pooled, self.posterior.hyper_draws["noise_sd"].ravel()


class SampledFit(NamedTuple):
    predictive: SampledPredictive

    @classmethod
    def draw(
        cls,
        schema: Schema,
        sample: Callable[[SimpleNamespace], dict[str, Any]],
        mcmc: MCMC,
        random_state: RandomState,
        progress: bool | None,
    ) -> Self:
        """Runs one of the core's Gibbs samplers."""
        if mcmc.sampler != "auto" or mcmc.step_size is not None:
            raise ValueError("A Gibbs sampler's method takes sampler='auto' and no step_size.")
        with progress_bar(progress) as report:
            chains = sample(request(mcmc, check.generator(random_state), report))
        hyper = chains["hyper_draws"].reshape(mcmc.chains, mcmc.draws, -1).transpose(2, 0, 1)
        chains["hyper_draws"] = dict(zip(chains["hyper_names"], hyper.copy(), strict=True))
        facts = {"sampler": "gibbs", "acceptance_rate": 1.0, "rows_per_step": 0.0}
        return cls(SampledPredictive(SampledPosterior._from_run(schema, chains | facts, mcmc)))

    @property
    def schema(self) -> Schema:
        return self.posterior._schema

    @property
    def posterior(self) -> SampledPosterior:
        return self.predictive.posterior

    @property
    def steps(self) -> int:
        """What each chain took for its kept draws."""
        return int(self.posterior.thin * self.posterior.draws.shape[1])

    @property
    def noise_precision(self) -> float:
        return self.predictive.noise_scale**-2

    def to_state(self) -> State:
        return {"sampled": self.posterior._to_state()}

    @classmethod
    def from_state(cls, state: State) -> Self:
        posterior = SampledPosterior._from_state(state["sampled"])
        assert isinstance(posterior, SampledPosterior)
        return cls(SampledPredictive(posterior))
