"""A posterior given by draws."""

from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .. import _arguments as check
from .. import _core
from .._arguments import Floats, RandomState
from .._cached import cached_property
from .._input import Schema
from .._mcmc import MCMC
from .._state import State, check_shape
from .._warn import warn
from .base import Posterior, read_only

ARRAYS = ("draws", "r_hat", "ess_bulk", "ess_tail", "mcse")
FACTS = ("acceptance_rate", "sampler", "thin", "rows_per_step")


class SampledPosterior(Posterior, kind="sampled"):
    """Draws from Markov chains, with their diagnostics.

    Attributes
    ----------
    draws : ndarray of shape (chain, draw, p)
    r_hat, ess_bulk, ess_tail, mcse : ndarray of shape (p,)
        Rank-normalised split R̂, bulk and tail effective sample sizes, and the Monte Carlo standard
        error of the mean (Vehtari et al., 2021). NaN with fewer than 4 draws a chain.
    acceptance_rate : float
        The share of proposals accepted after warm-up.
    sampler : str
        The sampler that made the draws.
    thin : int
        Steps for each kept draw.
    rows_per_step : float
        The mean number of rows of X that one step of one chain read.
    """

    draws: Floats
    r_hat: Floats
    ess_bulk: Floats
    ess_tail: Floats
    mcse: Floats
    acceptance_rate: float
    sampler: str
    thin: int
    rows_per_step: float
    _hyper_draws: dict[str, Floats]

    def __init__(self, schema: Schema, run: State) -> None:
        self.__dict__.update({name: read_only(run[name]) for name in ARRAYS})
        self.__dict__.update({name: run[name] for name in FACTS}, _schema=schema)
        hyper_draws = run.get("hyper_draws", {})
        self.__dict__["_hyper_draws"] = {
            name: read_only(each) for name, each in hyper_draws.items()
        }

    @classmethod
    def _from_run(cls, schema: Schema, chains: dict[str, Any], mcmc: MCMC) -> Self:
        """Wraps the core's result, with a warning if it has not converged."""
        draws = chains["draws"].reshape(mcmc.chains, mcmc.draws, -1)
        posterior = cls(schema, chains | chains["diagnostics"] | {"draws": draws})
        if not chains["converged"]:
            warn(posterior._shortfall(mcmc), ConvergenceWarning)
        return posterior

    @property
    def hyper_draws(self) -> dict[str, Floats]:
        """Each hyperparameter's draws, of shape (chain, draw); empty if there are none."""
        return dict(self._hyper_draws)

    @cached_property
    def mean(self) -> Floats:
        """The means, of shape (p,)."""
        return read_only(self._pooled.mean(axis=0))

    @cached_property
    def std(self) -> Floats:
        """The standard deviations, of shape (p,)."""
        return read_only(self._pooled.std(axis=0, ddof=self._ddof))

    @cached_property
    def cov(self) -> Floats:
        """The covariance matrix, of shape (p, p), built when first asked for."""
        size = self.draws.shape[2]
        _core.ensure_room(size**2 + self.draws.size, f"a {size}×{size} covariance matrix")
        return read_only(np.atleast_2d(np.cov(self._pooled, rowvar=False, ddof=self._ddof)))

    def interval(self, level: float = 0.95) -> Floats:
        tail = check.tail(level)
        return np.quantile(self._pooled, [tail, 1 - tail], axis=0).T

    def sample(self, size: int, random_state: RandomState = None) -> Floats:
        """Kept draws picked at random, of shape (size, p); none twice unless there are too few.

        Parameters
        ----------
        size : int
        random_state : int, Generator or None
        """
        size = check.draws(size, "size", self.draws.shape[2] + 1, least=0)
        rng = check.generator(random_state)
        return rng.choice(self._pooled, size, replace=size > len(self._pooled))

    @property
    def _pooled(self) -> Floats:
        return self.draws.reshape(-1, self.draws.shape[2])

    @cached_property
    def _gaussian(self) -> _core.Gaussian:
        """The Gaussian that has the draws' mean and covariance."""
        return _core.gaussian_of_draws(self._pooled, self.mean, bool(self._has_intercept))

    @property
    def _ddof(self) -> int:
        return int(len(self._pooled) > 1)

    @property
    def _accepted(self) -> str:
        return f"; {self.acceptance_rate:.0%} of proposals accepted" * (self.sampler != "gibbs")

    def _shortfall(self, mcmc: MCMC) -> str:
        names = self.names + tuple(self._hyper_draws)
        r_hat, ess = self.r_hat, np.minimum(self.ess_bulk, self.ess_tail)
        if self._hyper_draws:
            found = _core.diagnose(np.stack(list(self._hyper_draws.values()), axis=2))
            r_hat = np.append(r_hat, found["r_hat"])
            ess = np.append(ess, np.minimum(found["ess_bulk"], found["ess_tail"]))
        worst = np.argmax(r_hat)
        if mcmc.draws < 200:
            remedy = "Keep more draws"
        elif mcmc.step_size is not None:
            remedy = "Leave step_size=None so that the walk tunes itself, or raise thin"
        else:
            remedy = f"Run longer, with thin={10 * self.thin} or more draws and warmup"
        return (
            f"The chains have not converged: R-hat is {r_hat[worst]:.3f} for "
            f"{names[worst]!r} (at most 1.01 is wanted), and the least effective sample size "
            f"is {ess.min():.0f} ({100 * mcmc.chains} is wanted){self._accepted}. "
            f"{remedy}, in bayesfast.MCMC."
        )

    def _chance_positive(self) -> Floats:
        shares: Floats = np.mean(self._pooled > 0, axis=0)
        return shares

    def _combined(self, schema: Schema, weights: Floats) -> "SampledPosterior":
        _core.ensure_room(3 * len(self._pooled) * len(weights), f"{len(weights)} contrasts")
        with np.errstate(over="ignore", invalid="ignore"):
            draws = self.draws @ weights.T
        if not (np.abs(draws) < 1e150).all():
            raise ValueError("The contrast overflowed float64; scale its weights down.")
        run = self._own_state() | _core.diagnose(draws) | {"draws": draws}
        return SampledPosterior(schema, run)

    def _chains(
        self, draws: int, chains: int, random_state: RandomState
    ) -> tuple[Floats, dict[str, Floats]]:
        varying = {name: each for name, each in self._hyper_draws.items() if np.ptp(each) > 0}
        return self.draws, varying

    def _diagnostic_columns(self) -> dict[str, Floats]:
        return {"r_hat": self.r_hat, "ess_bulk": self.ess_bulk, "ess_tail": self.ess_tail}

    def _notes(self) -> tuple[str, ...]:
        chains, draws, _ = self.draws.shape
        run = f"{chains} chains of {draws} draws by the {self.sampler} sampler"
        notes = [f"{run}, thinned by {self.thin}{self._accepted}"]
        for name, values in self._hyper_draws.items():
            low, median, high = np.quantile(values, [0.025, 0.5, 0.975])
            spread = f" (median), 95% interval {low:.4g} to {high:.4g}" * bool(low < high)
            notes.append(f"{name.replace('_', ' ')} {median:.4g}{spread}")
        if np.isnan(self.r_hat).any():
            notes.append("The diagnostics need at least 4 draws a chain")
        return tuple(notes)

    def _own_state(self) -> State:
        return {name: getattr(self, name) for name in (*ARRAYS, *FACTS, "hyper_draws")}

    @classmethod
    def _from_own_state(cls, schema: Schema, state: State) -> Self:
        chains, draws, size = state["draws"].shape
        check_shape(state["draws"], "draws", (max(chains, 1), max(draws, 1), size))
        for name in ARRAYS[1:]:
            check_shape(state[name], name, (size,))
        for name, values in state["hyper_draws"].items():
            check_shape(values, name, (chains, draws))
        return cls(schema, state)
