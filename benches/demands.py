"""Calls that take long, and calls that need more memory than there is. The tests use them too."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
from sklearn.base import is_classifier

import bayesfast as bf
from tests.estimators import BY_NAME, KINDS

SHORT_RUN = bf.MCMC(draws=100, warmup=50, thin=1)
SAMPLERS = ("random_walk", "independence", "hamiltonian", "subsampling")


class Demand(NamedTuple):
    """A kind of model, the data that it is first fitted on, and what is then asked of it."""

    kind: str
    prepare: Callable[[Any], Callable[[], object]]
    shape: tuple[int, int] = (60, 3)

    def ready(self) -> tuple[Any, Callable[[], object]]:
        kind = BY_NAME[self.kind]
        model = kind.make(method=SHORT_RUN) if kind.is_sampled else kind.make()
        model.fit(*kind.data(*self.shape))
        return model, self.prepare(model)


@cache
def _normals() -> np.ndarray:
    return np.random.default_rng(0).standard_normal(1 << 21, np.float32)


def dense(rows: int, columns: int) -> np.ndarray:
    """Rows that overlap in memory, and so take none."""
    values = _normals() if rows + columns < 1 << 21 else np.resize(_normals(), rows + columns)
    return np.lib.stride_tricks.sliding_window_view(values, columns)[:rows]


def sparse(rows: int, columns: int) -> Any:
    places = np.arange(rows) * 7919 % columns
    parts = (dense(rows, 1)[:, 0], places, np.arange(rows + 1))
    return scipy.sparse.csr_array(parts, shape=(rows, columns))


def _with_targets(model: Any, X: Any, classes: int | None = None) -> tuple[Any, np.ndarray]:
    rows = X.shape[0]
    if classes:
        return X, np.arange(rows) % classes
    y = np.sin(3.0 * np.lib.stride_tricks.sliding_window_view(dense(rows + 11, 1)[:, 0], 12))
    y = y.sum(axis=1, dtype=np.float64)
    return X, np.digitize(y, [0, 2][: len(model.classes_) - 1]) if is_classifier(model) else y


def fit(kind: str, rows: int, columns: int, form: Any = dense, **more: Any) -> Demand:
    classes, weight = more.pop("classes", None), more.pop("weight", None)

    def prepare(model: Any) -> Callable[[], object]:
        data = _with_targets(model, form(rows, columns), classes)
        return partial(model.set_params(**more).fit, *data, weight)

    return Demand(kind, prepare)


def ask(kind: str, method: str, rows: int, shape: tuple[int, int], **arguments: Any) -> Demand:
    def prepare(model: Any) -> Callable[[], object]:
        X = dense(rows, shape[1])
        data = _with_targets(model, X) if method in ("partial_fit", "loo") else [X]
        return partial(getattr(model, method), *data, **arguments)

    return Demand(kind, prepare, shape)


def _endless(sampler: str = "auto") -> bf.MCMC:
    return bf.MCMC(sampler=sampler, thin=10**9, warmup=10)


def _walk(mcmc: bf.MCMC, parameters: int) -> Demand:
    call = partial(bf.metropolis_hastings, lambda x: -x @ x, np.ones(parameters), mcmc=mcmc)
    return Demand("linear", lambda _: call)


def _draws(kind: str) -> Demand:
    def prepare(model: Any) -> Callable[[], object]:
        posterior = model.class_posteriors_[0] if kind == "discriminant" else model.posterior_
        return partial(posterior.sample, 10**12)

    return Demand(kind, prepare)


def _covariance(kind: str) -> Demand:
    return Demand(kind, lambda model: lambda: model.posterior_.cov, (4, 300_000))


_SAMPLED = [kind.name for kind in KINDS if kind.is_sampled]
_GIBBS = [name for name in _SAMPLED if not BY_NAME[name].is_classifier]
_BY_COLUMNS = ["linear", "ard", "horseshoe", "logistic", "softmax", "discriminant"]

LONG_CALLS = {
    **{f"{kind}, tall fit": fit(kind, 500_000, 1_000) for kind in _BY_COLUMNS},
    **{f"{kind}, square fit": fit(kind, 4_000, 3_000) for kind in ("ridge", "probit")},
    **{f"{kind}, wide fit": fit(kind, 2_000, 10_000) for kind in ("ridge", "logistic")},
    **{f"{kind}, chains": fit(kind, 30, 200, method=_endless()) for kind in _GIBBS},
    **{f"{name} chains": fit("logistic", 2_000, 5, method=_endless(name)) for name in SAMPLERS},
    "metropolis_hastings": _walk(_endless(), 2),
    "lasso-variational, fit": fit("lasso-variational", 4_000, 3_000),
    "ard, search": fit("ard", 1_000, 3_000, min_gain=0),
    "vector-regressor, search": fit("vector-regressor", 3_000, 12, weight=100),
    "vector-classifier, search": fit("vector-classifier", 3_000, 12, weight=100),
    "linear, partial_fit": ask("linear", "partial_fit", 1_000_000, (600, 500)),
    "logistic, partial_fit": ask("logistic", "partial_fit", 1_000_000, (30, 500)),
    "discriminant, partial_fit": ask("discriminant", "partial_fit", 1_000_000, (30, 500)),
    "ridge, predict_interval": ask("ridge", "predict_interval", 1_000_000, (600, 500)),
    "horseshoe, predict_interval": ask("horseshoe", "predict_interval", 2_000_000, (60, 3)),
    "softmax, predict_proba": ask("softmax", "predict_proba", 2_000_000, (200, 100)),
}

TOO_LARGE = {
    **{
        f"{kind.name}, a million columns and rows": fit(kind.name, 10**6, 10**6, sparse)
        for kind in KINDS
        if kind.name != "discriminant-diagonal"
    },
    **{
        f"{kind.name}, 10¹² columns": fit(kind.name, 20, 10**12, sparse)
        for kind in KINDS
        if not kind.is_sampled or kind.name == "horseshoe"
    },
    **{f"{kind}, 10¹² draws": fit(kind, 60, 3, method=bf.MCMC(draws=10**12)) for kind in _SAMPLED},
    **{f"{kind}, 10⁹ chains": fit(kind, 60, 3, method=bf.MCMC(chains=10**9)) for kind in _SAMPLED},
    **{
        f"{kind.name}, sample_y": ask(kind.name, "sample_y", 10**5, (60, 3), n_samples=10**7)
        for kind in KINDS
    },
    **{
        f"{kind.name}, return_cov": ask(kind.name, "predict", 10**6, (60, 3), return_cov=True)
        for kind in KINDS
        if not kind.is_classifier
    },
    **{f"{kind}, sample": _draws(kind) for kind in ("linear", "horseshoe", "discriminant")},
    **{f"{kind}, cov": _covariance(kind) for kind in ("ridge", "logistic-laplace")},
    "softmax, a class for every row": fit("softmax", 10**5, 3, classes=10**5),
    "discriminant, 10⁵ classes": fit("discriminant", 2 * 10**5, 2_000, classes=10**5),
    "metropolis_hastings, 10¹² draws": _walk(bf.MCMC(draws=10**12), 2),
    "metropolis_hastings, 10⁹ chains": _walk(bf.MCMC(chains=10**9), 20),
    "metropolis_hastings, 10⁶ parameters": _walk(bf.MCMC(draws=1), 10**6),
}
