"""Metropolis-Hastings for any log density."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import LowLevelCallable

from . import _arguments as check
from . import _core
from ._arguments import Floats, RandomState
from ._input import Schema
from ._mcmc import MCMC, request
from ._posterior import SampledPosterior
from ._progress import progress_bar

Proposal: TypeAlias = Callable[[Floats, np.random.Generator], Any]

GENERATOR_NUMBERS = 200  # the memory of one chain's random stream, in floats


def metropolis_hastings(
    log_density: "Callable[[Floats], float] | LowLevelCallable[Any, Any]",
    initial: ArrayLike,
    *,
    mcmc: MCMC = MCMC(),  # noqa: B008 (it is frozen)
    proposal: Proposal | None = None,
    random_state: RandomState = None,
    progress: bool | None = None,
) -> SampledPosterior:
    """Draw from any distribution whose log density is known up to a constant.

    Parameters
    ----------
    log_density : callable or scipy.LowLevelCallable
        Takes a vector and returns a float: -inf rejects the point, and NaN is an error. A compiled
        function has the signature ``double (int n, double *x)``, with ``void *user_data`` as an
        optional third argument. It runs without the GIL, on several threads at once.
    initial : array-like of shape (p,) or (chains, p)
        Where the chains start. A number stands for a vector of one.
    mcmc : MCMC, optional
        The number of draws and so on. Its sampler must be "auto" or "random_walk".
    proposal : callable, optional
        ``proposal(current, rng)`` returns a candidate. If it is not symmetric, it returns the tuple
        ``(candidate, log q(current | candidate) - log q(candidate | current))``. By default, a
        Gaussian walk learns its size and shape during warm-up.
    random_state : int, numpy.random.Generator or None
        Fixes the draws.
    progress : bool, optional
        Whether to show a progress bar. By default, after two seconds in a terminal or notebook.

    Returns
    -------
    SampledPosterior
        With parameters named ``x0``, ``x1`` and so on.
    """
    if not isinstance(mcmc, MCMC):
        raise TypeError(f"mcmc must be a bayesfast.MCMC, not {mcmc!r}.")
    check.choice(mcmc.sampler, "mcmc.sampler", "auto", "random_walk")
    starts, rng = _starts(initial, mcmc.chains), check.generator(random_state)
    target: Any = log_density
    if isinstance(log_density, LowLevelCallable):
        target = tuple.__getitem__(log_density, 0)  # the capsule, as SciPy's own routines read it
    elif not callable(log_density):
        raise TypeError(f"log_density must be callable, not {log_density!r}.")
    if proposal is not None and mcmc.step_size is not None:
        raise ValueError("Give either a proposal or a step_size, not both.")
    with progress_bar(progress) as report:
        settings = request(mcmc, rng, report)
        propose = None if proposal is None else _by_chain(proposal, rng, mcmc.chains)
        chains = _core.metropolis_hastings(target, starts, propose, settings)
    return SampledPosterior._from_run(Schema(starts.shape[1]), chains, mcmc)


def _starts(initial: ArrayLike, chains: int) -> Floats:
    starts = np.atleast_2d(check.numbers(initial, "initial"))
    if len(starts) not in (1, chains):
        raise ValueError(f"initial has {len(starts)} rows, but there are {chains} chains.")
    _core.ensure_room(chains * (starts.shape[1] + GENERATOR_NUMBERS), f"{chains} chains")
    return np.ascontiguousarray(np.broadcast_to(starts, (chains, starts.shape[1])))


def _by_chain(
    proposal: Proposal, rng: np.random.Generator, chains: int
) -> Callable[[int, Floats], tuple[Floats, float]]:
    """The proposal with a random stream for each chain, and its results checked."""
    streams = [np.random.default_rng(seed) for seed in rng.integers(2**63, size=chains)]

    def propose(chain: int, current: Floats) -> tuple[Floats, float]:
        result = proposal(current, streams[chain])
        candidate, hastings = result if isinstance(result, tuple) else (result, 0.0)
        candidate = np.array(candidate, dtype=np.float64, ndmin=1)
        if candidate.shape != current.shape or not np.isfinite(candidate).all():
            raise ValueError(f"proposal must return {len(current)} finite numbers: {candidate}.")
        hastings = np.asarray(hastings, dtype=np.float64).item()
        if math.isnan(hastings):
            raise ValueError(f"proposal returned NaN as its Hastings term at {candidate}.")
        return candidate, hastings

    return propose
