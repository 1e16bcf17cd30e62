"""Making sure that the rows given to `loo` can be those of the fit."""

import math

import numpy as np

from .._input import Array, Matrix, read_finite_vector, read_weights
from .._posterior import Tally

# Wide enough for data that have been through float32.
TOLERANCE = 1e-6


def read_training_weights(
    sample_weight: object, rows: Matrix, targets: Array, fitted: Tally | None
) -> Array | None:
    """The weights, once they and the targets agree with the fit's tally, if it has one."""
    weights = read_weights(sample_weight, rows)
    if weights is not None:
        weights = read_finite_vector(weights, "sample_weight", rows)
        if (weights < 0).any():
            raise ValueError(f"sample_weight is negative at row {np.argmax(weights < 0)}.")
    given = Tally.of_rows(targets, weights)
    if given.weight == 0:
        raise ValueError("loo needs at least one row with a weight above zero.")
    if fitted is None:
        return weights
    if not math.isclose(given.weight, fitted.weight, rel_tol=TOLERANCE / 10):
        sign = f"the fit counted {fitted.weight:.12g} rows, and these count {given.weight:.12g}"
    elif abs(given.total - fitted.total) > TOLERANCE * _size(targets, weights):
        sign = "their y is not the fit's"
    else:
        return weights
    raise ValueError(
        "loo needs the X, y and sample_weight that the model was fitted on, and these cannot be "
        f"them: {sign}. To score new rows, use log_predictive_density."
    )


def _size(targets: Array, weights: Array | None) -> float:
    return Tally.of_rows(np.abs(targets, dtype=np.float64), weights).total
