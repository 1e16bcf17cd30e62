"""One judge for every sampler's draws."""

import warnings

from benches.case import Answer, Array


def summarise(draws: Array) -> Answer:
    """The moments and the least bulk ESS, by ArviZ, of a (chain, draw, parameter) array."""
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        import arviz

    ess = min(float(arviz.ess(draws[:, :, j], method="bulk")) for j in range(draws.shape[2]))
    return Answer(draws.mean(axis=(0, 1)), draws.std(axis=(0, 1)), ess)
