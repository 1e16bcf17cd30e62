"""Sparse Bayesian models of any library. Each fits the first `rows`, and is judged on the rest."""

from importlib import import_module
from typing import Any

import numpy as np
import sklearn
from sklearn.base import is_classifier

from benches.case import Answer, Array, Data, Trial

sklearn.set_config(assume_finite=True, skip_parameter_validation=True)


def fit(data: Data, estimator: str, rows: int, **options: Any) -> Trial:
    model, X, y = _build(estimator, options), data.X[:rows], data.y[:rows]
    return Trial(
        lambda: model.fit(X, y), lambda _: _error(model, model.predict(data.X[rows:]), data)
    )


def predict(data: Data, estimator: str, rows: int, each: int, **options: Any) -> Trial:
    """Means or labels of the other rows, in calls of `each` rows."""
    model = _build(estimator, options).fit(data.X[:rows], data.y[:rows])
    parts = [data.X[first : first + each] for first in range(rows, len(data.y), each)]
    return Trial(
        lambda: [model.predict(part) for part in parts],
        lambda results: _error(model, np.concatenate(results), data),
        units=len(parts),
    )


def no_error(data: Data) -> Trial:
    return Trial(data.y.copy, lambda _: Answer(np.zeros(1), np.ones(1)))


def _build(estimator: str, options: dict[str, Any]) -> Any:
    module, _, name = estimator.rpartition(".")
    return getattr(import_module(module), name)(**options)


def _error(model: Any, predicted: Array, data: Data) -> Answer:
    square = np.mean((predicted - data.y[-len(predicted) :]) ** 2, keepdims=True)
    return Answer(square if is_classifier(model) else np.sqrt(square))
