"""bayesfast and, with `reference=True`, its NumPy twins of the same names."""

import importlib
import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

import bayesfast.reference
from benches.adapters.classifiers import differences
from benches.case import Answer, Array, Data, Trial
from benches.draws import summarise


def fit(data: Data, estimator: str, form: str = "C", cov: bool = True, **options: Any) -> Trial:
    X, build = _in_form(data.X, form), _builder(estimator, **options)

    def run() -> Any:
        model = build().fit(X, data.y)
        if cov:
            _ = model.posterior_.cov
        return model

    return Trial(run, _moments)


def predict(data: Data, estimator: str, **options: Any) -> Trial:
    model = _builder(estimator, **options)().fit(data.X, data.y)
    return Trial(lambda: model.predict(data.X, return_std=True), lambda pair: Answer(*pair))


def probabilities(data: Data) -> Trial:
    model = bayesfast.BayesianLogisticRegression().fit(data.X, data.y)
    return Trial(lambda: model.predict_proba(data.X))


def softmax(data: Data, **options: Any) -> Trial:
    return Trial(fit(data, "BayesianLogisticRegression", **options).run, differences)


def update(data: Data, estimator: str, draw: bool = False, **options: Any) -> Trial:
    """One `partial_fit` a row, each followed by a Thompson draw if `draw`."""
    rows = list(zip(data.X[:, None], data.y[:, None], strict=True))
    build = _builder(estimator, **options)

    def run() -> Any:
        model, rng = build(), np.random.default_rng(0)
        for row, target in rows:
            model.partial_fit(row, target)
            if draw:
                model.posterior_.sample(1, rng)
        return model

    return Trial(run, _moments, units=len(rows))


def random_walk(data: Data, steps: int) -> Trial:
    """Four chains of `steps` steps, a fifth of them warm-up; the Laplace start is on the clock."""
    warnings.simplefilter("ignore", ConvergenceWarning)
    draws = min(1_000, steps * 4 // 5)
    thin, warmup = steps * 4 // 5 // draws, steps // 5
    method = bayesfast.MCMC(sampler="random_walk", draws=draws, thin=thin, warmup=warmup)
    build = _builder("BayesianLogisticRegression", method=method, random_state=0)
    return Trial(lambda: build().fit(data.X, data.y), _moments, 4 * (warmup + draws * thin))


def sample(data: Data, unit_prior: bool = False) -> Trial:
    prior = {"prior_precision": 1.0, "fit_intercept": False} if unit_prior else {}
    trial = fit(data, "BayesianLogisticRegression", method="mcmc", random_state=0, **prior)
    return Trial(trial.run, lambda model: summarise(model.posterior_.draws))


def _builder(estimator: str, reference: bool = False, **options: Any) -> Any:
    constructor = getattr(bayesfast.reference if reference else bayesfast, estimator)
    return lambda: constructor(**options)


def _moments(model: Any) -> Answer:
    return Answer(np.array(model.posterior_.mean), np.array(model.posterior_.std))


def _in_form(X: Array, form: str) -> Any:
    if form == "C":
        return X
    if form == "Fortran":
        return np.asfortranarray(X)
    if form == "float32":
        return X.astype(np.float32)
    # One buffer a column, as a frame read from a file has.
    columns = {f"x{j}": column.copy() for j, column in enumerate(X.T)}
    options = {"copy": False} if form == "pandas" else {}
    return importlib.import_module(form).DataFrame(columns, **options)
