"""log p(yᵢ | the other rows), by fitting once without each row."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .arrays import Array


def leave_one_out(
    make_model: Callable[[], Any], X: Array, y: Array, sample_weight: Array | None = None
) -> Array:
    """Each row's log density. Weights count rows, so a row loses one of its copies at most."""
    weights = np.ones(len(y)) if sample_weight is None else sample_weight
    densities = np.empty(len(y))
    for row in range(len(y)):
        remaining = weights.astype(np.float64)
        remaining[row] -= min(weights[row], 1)
        kept = remaining > 0
        model = make_model().fit(X[kept], y[kept], remaining[kept])
        densities[row] = model.log_predictive_density(X[[row]], y[[row]])[0]
    return densities
