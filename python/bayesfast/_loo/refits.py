"""Leaving rows out by fitting again, for models that learn a precision for every coefficient.

Holding so many precisions at their fitted values would let each row help to predict itself, and
would rank the model that overfits most as the best.
"""

import math
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier

from .._input import Array
from .result import LooResult, name_rows

LEAST_FOLDS = 10
# Few rows get more folds, up to one each: their fits are quick, and every row matters to them.
ROWS_REFITTED = 10_000


def by_refits(
    model: Any, X: object, y: Array, targets: Array, weights: Array | None, **offset: object
) -> LooResult:
    """``targets`` are y as numbers. Rows leave by their weights, so X may have any form."""
    counts = np.ones(len(targets)) if weights is None else weights.astype(np.float64)
    pointwise = model.log_predictive_density(X, y, **offset)  # which stands for weightless rows
    counted = np.random.default_rng(0).permutation(np.flatnonzero(counts))
    folds = min(len(counted), max(LEAST_FOLDS, math.ceil(ROWS_REFITTED / len(counted))))
    for fold in np.array_split(counted, folds):
        remaining = counts.copy()
        remaining[fold] -= np.minimum(counts[fold], 1.0)
        try:
            refit = clone(model).fit(X, y, remaining, **offset)
        except ValueError as error:
            raise ValueError(f"loo could not refit without {name_rows(fold)}: {error}") from error
        pointwise[fold] = refit.log_predictive_density(X, y, **offset)[fold]
    method = "one refit for each row" if folds == len(counted) else f"refits in {folds} folds"
    return LooResult._of(pointwise, targets, weights, method, labels=is_classifier(model))
