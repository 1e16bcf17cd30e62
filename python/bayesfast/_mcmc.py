"""The settings of a Markov chain Monte Carlo run."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from . import _arguments as check
from ._progress import Report

SAMPLERS = ("auto", "random_walk", "independence", "hamiltonian", "subsampling")


@dataclass(frozen=True)
class MCMC:
    """Settings for sampling; pass one as an estimator's ``method``.

    Parameters
    ----------
    draws : int, default 1000
        Kept draws for each chain.
    chains : int, default 4
        Chains, each with its own random stream.
    warmup : int, optional
        Steps for each chain that tune the sampler and are discarded. By default, until the tuning
        has settled.
    thin : int, optional
        Steps for each kept draw. By default it is chosen from the warm-up, and raised if the
        diagnostics fall short.
    sampler : {"auto", "random_walk", "independence", "hamiltonian", "subsampling"}
        "auto" picks the one whose pilot run gives the most effective draws for its work.
    step_size : float, optional
        Asks for the plain random walk, with proposals N(θ, step_size²·I) in the units of the
        parameters, and no tuning.
    """

    draws: int = 1000
    chains: int = 4
    warmup: int | None = None
    thin: int | None = None
    sampler: str = "auto"
    step_size: float | None = None

    def __post_init__(self) -> None:
        check.count(self.draws, "draws")
        check.count(self.chains, "chains")
        check.choice(self.sampler, "sampler", *SAMPLERS)
        if self.warmup is not None:
            check.count(self.warmup, "warmup", least=0)
        if self.thin is not None:
            check.count(self.thin, "thin")
        if self.step_size is not None:
            check.positive(self.step_size, "step_size")
            if self.sampler not in ("auto", "random_walk"):
                raise ValueError(
                    f"step_size is for the random walk; {self.sampler!r} tunes itself."
                )


def as_mcmc(method: object) -> MCMC | None:
    """The settings that an estimator's ``method`` asks for, or None if it does not sample."""
    if isinstance(method, MCMC):
        return method
    return MCMC() if isinstance(method, str) and method == "mcmc" else None


def request(mcmc: MCMC, rng: np.random.Generator, progress: Report | None) -> SimpleNamespace:
    """The settings as the core takes them."""
    return SimpleNamespace(**vars(mcmc), seed=int(rng.integers(2**63)), progress=progress)
