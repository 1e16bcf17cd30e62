"""nutpie on a numba density that runs without the GIL. Compilation is not timed.

This route gave about twice the effective draws a second of the same model compiled from PyMC.
"""

import os
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
import nutpie
from nutpie.compiled_pyfunc import from_pyfunc
from threadpoolctl import threadpool_limits

from benches.case import Array, Data, Trial
from benches.draws import summarise
from benches.priors import nuts_design


@numba.njit(nogil=True, fastmath=True)
def log_density(point: Array, X: Array, y: Array, precision: Array) -> tuple[float, Array]:
    scores = X @ point
    residuals = np.empty_like(scores)
    value = -0.5 * np.sum(precision * point**2)
    for i, score in enumerate(scores):
        tail = np.exp(-abs(score))
        value += y[i] * score - max(score, 0.0) - np.log(1.0 + tail)
        residuals[i] = y[i] - (1.0 if score > 0.0 else tail) / (1.0 + tail)
    return value, residuals @ X - precision * point


def nuts(data: Data, unit_prior: bool = False) -> Trial:
    design = nuts_design(data.X, unit_prior)
    size = len(design.precision)
    arguments = (np.asfortranarray(design.X), data.y, design.precision)
    log_density(np.zeros(size), *arguments)
    # On hundreds of columns the warm-up is too short to learn correlations.
    run = sampler(lambda point: log_density(point, *arguments), size, low_rank=size < 100)
    return Trial(run, lambda trace: summarise(trace.posterior["point"].values @ design.to_user))


def sampler(
    density: Callable[[Array], tuple[float, Array]], size: int, low_rank: bool
) -> Callable[[], Any]:
    threadpool_limits(1, "blas")  # the chains already fill the cores
    model = from_pyfunc(
        size,
        make_logp_fn=lambda: density,
        make_expand_fn=lambda *_: lambda point: {"point": point},
        expanded_dtypes=[np.dtype(np.float64)],
        expanded_shapes=[(size,)],
        expanded_names=["point"],
        make_initial_point_fn=lambda seed: np.random.default_rng(seed).uniform(-0.1, 0.1, size),
    )

    def run() -> Any:
        return nutpie.sample(
            model,
            draws=1_000,
            chains=4,
            cores=os.cpu_count(),
            seed=0,
            save_warmup=False,
            progress_bar=False,
            tune=300,
            low_rank_modified_mass_matrix=low_rank,
        )

    return run
