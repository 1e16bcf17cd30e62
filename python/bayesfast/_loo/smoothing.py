"""Pareto-smoothed importance sampling (Vehtari, Simpson, Gelman, Yao and Gabry, 2024).

p(yᵢ | the other rows) ≈ Σ r·pᵢ / Σ r over the draws, where pᵢ is the row's likelihood and r is
pᵢ^(−min(weight, 1)) with its largest values smoothed.
"""

import math
from collections.abc import Callable

import numpy as np

from .._arguments import Floats
from .._extras import require
from .._input import Array
from .._posterior import SampledPosterior
from .result import LooResult

NUMBERS_AT_ONCE = 2**18
LEAST_DRAWS = 100
# Ratios that are all within this factor need no smoothing, whatever the shape of their tail. A
# label that is all but certain has such ratios, and would get an alarming k.
EVEN_RATIOS = 2.0


def by_importance_sampling(
    posterior: SampledPosterior,
    log_likelihoods: Callable[[tuple[int, int]], Floats],
    targets: Array,
    weights: Array | None,
    *,
    labels: bool,
) -> LooResult:
    """``log_likelihoods`` gives the (row, draw) array of the rows from a start up to a stop."""
    draws, rows = len(posterior._pooled), len(targets)
    if draws < LEAST_DRAWS:
        raise ValueError(f"loo needs at least {LEAST_DRAWS} draws, but the fit kept {draws}.")
    smooth = require("arviz_stats.base", "arviz").array_stats.psislw
    removed = np.ones(rows) if weights is None else np.minimum(weights, 1.0)
    pointwise, shapes = np.empty(rows), np.empty(rows)
    step = max(1, NUMBERS_AT_ONCE // max(draws, len(posterior.mean)))
    for start in range(0, rows, step):
        block = slice(start, min(start + step, rows))
        logs = log_likelihoods((block.start, block.stop))
        ratios = logs * -removed[block, None]
        shapes[block] = [_smooth_in_place(row, smooth) for row in ratios]
        pointwise[block] = _log_sums(ratios + logs) - _log_sums(ratios)
    return LooResult._of(
        pointwise,
        targets,
        weights,
        "Pareto-smoothed importance sampling",
        labels=labels,
        pareto_k=shapes,
        pareto_k_limit=min(1 - 1 / math.log10(draws), 0.7),
    )


def _smooth_in_place(log_ratios: Floats, smooth: Callable[[Floats], tuple[Floats, float]]) -> float:
    """Gives Pareto's k: 0 if there is no tail, and infinite if no distribution fits it."""
    if np.ptp(log_ratios) < math.log(EVEN_RATIOS):
        return 0.0
    try:
        with np.errstate(all="ignore"):
            smoothed, shape = smooth(-log_ratios)  # it takes log-likelihoods, and negates them
    except ValueError:  # a chain that stuck has filled the tail with one value
        return math.inf
    if not (np.isfinite(shape) and np.isfinite(smoothed).all()):
        return math.inf
    log_ratios[:] = smoothed
    return float(shape)


def _log_sums(logs: Floats) -> Floats:
    """log Σ exp of each row, which is overwritten; SciPy's is several times slower."""
    highest = logs.max(axis=1)
    logs -= highest[:, None]
    sums: Floats = highest + np.log(np.exp(logs, out=logs).sum(axis=1))
    return sums
