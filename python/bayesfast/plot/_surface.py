"""What a model says about rows on a grid."""

from typing import Any

import numpy as np
from scipy import special
from sklearn.utils import get_tags

from .. import _arguments as check
from .._arguments import Floats
from .._classify import LINKS
from .._input import Array, read_labels
from ._model import Model
from ._table import Table, read_targets

BAND_DRAWS = 500
ROWS_AT_ONCE = 500


class Surface:
    """``offset`` is one number for all the rows."""

    def __init__(self, model: Model, grid: Any, offset: float | None) -> None:
        self.estimator = estimator = model.estimator
        if get_tags(estimator).input_tags.pairwise and not model.transformers:
            raise ValueError("A precomputed kernel cannot be evaluated at new points to draw them.")
        self.rows: Any = model.transform(grid)
        self._options = {}
        if offset is not None:
            if not hasattr(estimator, "_link"):
                raise ValueError(f"{model.name} takes no offset.")
            self._options["offset"] = np.full(grid.shape[0], check.number(offset, "offset"))

    @property
    def has_posterior(self) -> bool:
        """Whether there are coefficients to draw from, which discriminant analysis lacks."""
        return hasattr(self.estimator, "posterior_")

    @property
    def has_bands(self) -> bool:
        """Two classes have `predict_interval`, and more need coefficients to draw from."""
        return self.has_posterior or len(self.estimator.classes_) == 2

    def probabilities(self) -> Floats:
        """Of shape (rows, classes)."""
        return np.asarray(self.estimator.predict_proba(self.rows, **self._options))

    def probability_bands(self, level: float, rng: np.random.Generator) -> Floats:
        """Central intervals, of shape (rows, classes, 2); from draws for more than two classes."""
        if len(self.estimator.classes_) == 2:
            second = self.estimator.predict_interval(self.rows, level, **self._options)
            return np.stack([1 - second[:, ::-1], second], axis=1)
        tail, posterior = check.tail(level), self.estimator.posterior_
        draws = posterior.sample(BAND_DRAWS, rng).reshape(BAND_DRAWS * posterior._predictors, -1)
        bands = []
        for first in range(0, self.rows.shape[0], ROWS_AT_ONCE):
            rows = self.rows[first : first + ROWS_AT_ONCE]
            logits = self.estimator._predictors_under(draws, rows, rng)
            shares = special.softmax(logits.reshape(len(logits), BAND_DRAWS, -1), axis=2)
            bands.append(np.quantile(shares, [tail, 1 - tail], axis=1).transpose(1, 2, 0))
        return np.concatenate(bands)

    def curves(self, size: int, rng: np.random.Generator) -> Floats:
        """Draws of the mean, or of the second of two classes' probability: (rows, size)."""
        draws = self.estimator.posterior_.sample(size, rng)
        predictors: Floats = self.estimator._predictors_under(draws, self.rows, rng)
        if not hasattr(self.estimator, "_link"):
            return predictors
        predictors += self._options.get("offset", np.zeros(1))[:, None]
        return LINKS[self.estimator._link].probability(predictors)


def read_classes(y: object, table: Table, model: Model) -> Array:
    """Each label's place in ``classes_``."""
    return read_labels(read_targets(y, table), model.estimator.classes_).astype(np.intp)
