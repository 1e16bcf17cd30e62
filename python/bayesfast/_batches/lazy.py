"""Predictions for Dask input, as Dask arrays that are worked out where the rows lie."""

import pickle
from collections.abc import Callable
from functools import partial, wraps
from inspect import signature
from operator import itemgetter
from typing import Any, TypeVar, cast

import numpy as np

from .._extras import require
from .._input import is_dask
from .cluster import Partitions, compute_together, unique_name

Method = TypeVar("Method", bound=Callable[..., Any])

_ONE_VALUE_A_ROW = ("y", "offset")


def lazy_on_dask(method: Method) -> Method:
    """For a method ``(self, X, ...)`` whose result for each row depends on that row alone."""

    @wraps(method)
    def dispatch(self: Any, X: object, *args: Any, **kwargs: Any) -> Any:
        if not is_dask(X):
            return method(self, X, *args, **kwargs)
        options = signature(method).bind(self, X, *args, **kwargs).arguments
        del options["self"], options["X"]
        if options.get("return_cov"):
            raise ValueError("return_cov joins every pair of rows, so call X.compute() first.")
        return _map_rows(self, method.__name__, X, options)

    return cast(Method, dispatch)


def scored_by(metric: Callable[..., float]) -> Callable[..., float]:
    """scikit-learn's ``score``, which by itself cannot take a lazy prediction of unknown length."""

    def score(self: Any, X: object, y: object, sample_weight: object = None) -> float:
        """The R² of `predict` for a regressor, or its accuracy for a classifier.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, d)
        y : array-like of shape (n,)
        sample_weight : array-like of shape (n,), optional
        """
        vectors = y, self.predict(X), sample_weight
        if is_dask(X):
            vectors = compute_together(vectors)
        return metric(vectors[0], vectors[1], sample_weight=vectors[2])

    return score


def _map_rows(model: Any, method: str, X: Any, options: dict[str, Any]) -> Any:
    vectors = {name: options.pop(name) for name in _ONE_VALUE_A_ROW if name in options}
    partitions = Partitions(X, vectors)
    # No rows are enough to check the arguments now, and to learn the shapes of the results.
    empty = {name: np.empty(0) for name in vectors} | partitions.constants
    example = getattr(model, method)(_no_rows(partitions.X), **empty, **options)
    # Pickled now, so that a later fit does not change results that are yet to be computed.
    model_key, frozen = unique_name("model"), require("cloudpickle", "dask").dumps(model)
    tasks = partitions.tasks(unique_name(method), partial(_predict, method, options), model_key)
    as_array = partial(_as_array, partitions, list(tasks), tasks | {model_key: frozen})
    if isinstance(example, tuple):
        return tuple(as_array(part, itemgetter(index)) for index, part in enumerate(example))
    return as_array(example, np.asarray)


def _predict(method: str, options: dict[str, Any], frozen: bytes, **rows: Any) -> Any:
    return getattr(pickle.loads(frozen), method)(**rows, **options)


def _no_rows(X: Any) -> Any:
    is_frame = hasattr(X, "columns")
    return X._meta if is_frame else np.empty((0, X.shape[1]))


def _as_array(
    partitions: Partitions,
    keys: list[Any],
    tasks: dict[Any, Any],
    example: Any,
    pick: Callable[[Any], Any],
) -> Any:
    name, widths = unique_name("result"), example.shape[1:]
    picks = {(name, index, *[0] * len(widths)): (pick, key) for index, key in enumerate(keys)}
    chunks = (partitions.chunks, *((width,) for width in widths))
    graph = partitions.graph(name, tasks | picks)
    return require("dask.array", "dask").Array(graph, name, chunks, meta=example)
