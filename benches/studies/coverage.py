"""How often default 95% intervals hold the truth, on data from each estimator's own model.

Each row pools 1,000 data sets. The columns of X are normal.
"""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, ndtr, softmax
from sklearn.exceptions import ConvergenceWarning

import bayesfast as bf
from benches.case import Array
from benches.markdown import BLANK, verdict
from benches.studies import gibbs_calibration
from benches.studies.relevance_accuracy import five_kernels

TITLE = "Coverage of default 95% intervals"
PAGE = "docs/accuracy.md"
DATA_SETS, NEW_ROWS = 1_000, 20
EXACT, WIDE, ANY = (0.93, 0.97), (0.93, 1.0), (0.85, 1.0)
NAMES = {
    "horseshoe": "horseshoe",
    "laplace": "Laplace prior",
    "student_t": "Student-t prior",
    "spike_slab": "spike and slab",
    "ridge": "ridge",
}

Random = np.random.Generator
# The shares inside their intervals: parameters, the regression function, and new observations.
Shares = tuple[float, float, float]
Trial = Callable[[int, int, Random], Shares]


def _inside(ends: Array, truth: Array) -> float:
    return float(np.mean((ends[:, 0] <= truth) & (truth <= ends[:, 1])))


def _regress(model: Any, X: Array, signal: Array, y: Array, truth: Array | None) -> Shares:
    model.fit(X[:-NEW_ROWS], y[:-NEW_ROWS])
    new = X[-NEW_ROWS:]
    return (
        np.nan if truth is None else _inside(model.posterior_.interval(), truth),
        _inside(model.predict_interval(new, kind="mean"), signal[-NEW_ROWS:]),
        _inside(model.predict_interval(new), y[-NEW_ROWS:]),
    )


def linear(
    make: Callable, effects: int | None, rows: int, columns: int, rng: Random, sd: float = 2
) -> Shares:
    """Unit noise, and a signal of about this sd that is spread over so many columns, or all."""
    X, count = rng.normal(size=(rows + NEW_ROWS, columns)), effects or columns
    slopes = rng.normal(0, sd / np.sqrt(count), columns) * (np.arange(columns) < count)
    signal = 1 + X @ slopes
    return _regress(make(), X, signal, rng.normal(signal), np.append(1, slopes))


def _from_automatic_prior(rows: int, columns: int, rng: Random) -> Shares:
    """The automatic prior where no residual is left."""
    X = _standardised(rows, columns, rng)
    variance = np.clip(columns / (rows - 1), 1, 4) * (rng.random() ** -2 - 1)
    slopes = rng.normal(0, np.sqrt(variance / columns), columns)
    signal, model = 1 + X @ slopes, bf.BayesianLinearRegression()
    return _regress(model, X, signal, rng.normal(signal), np.append(1, slopes))


def _hierarchical(name: str, method: str, rows: int, columns: int, rng: Random) -> Shares:
    X, y, truth, _ = gibbs_calibration.simulate(name, rows, columns, rng, NEW_ROWS)
    model = gibbs_calibration.MODELS[name](method=method, random_state=rng)
    return _regress(model, X, truth[0] + X @ truth[1:], y, truth)


def kernel_regression(rows: int, columns: int, rng: Random) -> Shares:
    X, signal = five_kernels(rng, rows + NEW_ROWS, columns)
    return _regress(bf.RelevanceVectorRegressor(), X, 3 * signal, rng.normal(3 * signal), None)


def _kernel_classification(rows: int, columns: int, rng: Random) -> Shares:
    X, signal = five_kernels(rng, rows + NEW_ROWS, columns)
    chances = expit(2 * signal)
    model = bf.RelevanceVectorClassifier().fit(X[:rows], rng.random(rows) < chances[:rows])
    return np.nan, _inside(model.predict_interval(X[rows:]), chances[rows:]), np.nan


def _standardised(rows: int, columns: int, rng: Random) -> Array:
    X = rng.normal(size=(rows + NEW_ROWS, columns))
    return X / X[:rows].std(axis=0)


def _binary(link: str, method: str, rows: int, columns: int, rng: Random) -> Shares:
    make, inverse, unit = {
        "logit": (bf.BayesianLogisticRegression, expit, 1.0),
        "probit": (bf.BayesianProbitRegression, ndtr, 1 / 1.6),
    }[link]
    X, y = _standardised(rows, columns, rng), np.zeros(rows)
    while y.min() == y.max():
        truth = unit * np.append(rng.normal(), rng.normal(0, 2.5, columns))
        chances = inverse(truth[0] + X @ truth[1:])
        y = rng.random(rows) < chances[:rows]
    model = make(method=method, random_state=rng).fit(X[:rows], y)
    ends = model.posterior_.interval(), model.predict_interval(X[rows:])
    return _inside(ends[0], truth), _inside(ends[1], chances[rows:]), np.nan


def _softmax(rows: int, columns: int, rng: Random) -> Shares:
    X, y = _standardised(rows, columns, rng)[:rows], np.zeros(rows)
    while len(set(y)) < 3:
        truth = rng.normal(0, 2.5 / np.sqrt(2), (3, columns))
        y = rng.multinomial(1, softmax(X @ truth.T, axis=1)).argmax(axis=1)
    ends = bf.BayesianLogisticRegression().fit(X, y).posterior_.interval().reshape(3, -1, 2)
    return _inside(ends[:, 1:].reshape(-1, 2), truth.ravel()), np.nan, np.nan


def _discriminant(covariance: str, rows: int, columns: int, rng: Random) -> Shares:
    """Three classes with means of sd 1, and covariances of the kind that the model assumes."""
    y, means = np.arange(rows) % 3, rng.normal(size=(3, columns))
    roots = rng.normal(size=(3, 2 * columns, columns)) / np.sqrt(2 * columns)
    if covariance == "shared":
        roots[:] = roots[0]
    errors = np.einsum("ij,ijk->ik", rng.normal(size=(rows, 2 * columns)), roots[y])
    if covariance == "diagonal":
        errors = rng.normal(0, np.linalg.norm(roots, axis=1)[y])
    model = bf.BayesianDiscriminantAnalysis(covariance=covariance).fit(means[y] + errors, y)
    ends = np.vstack([each.interval() for each in model.class_posteriors_])
    return _inside(ends, means.ravel()), np.nan, np.nan


def _rows() -> list[tuple[str, Trial, list[tuple[int, int]], tuple[float, float]]]:
    flat = partial(linear, bf.BayesianLinearRegression, None)
    ridge = partial(linear, bf.BayesianRidge, None)
    shapes, small, wide = [(60, 5), (22, 20), (20, 60)], [(30, 4)], [(21, 20), (20, 60)]
    return [
        ("`BayesianLinearRegression`", flat, [(60, 5), (8, 3), (22, 20)], EXACT),
        ("the same with no residual, from its prior", _from_automatic_prior, wide, WIDE),
        *(
            (f"the same with no residual, signal sd {sd}", partial(flat, sd=sd), wide, WIDE)
            for sd in (0.3, 2, 10)
        ),
        ("`BayesianRidge`", ridge, shapes, ANY),
        ("the same, signal sd 10", partial(ridge, sd=10), [(22, 20)], ANY),
        ("`ARDRegression`", partial(linear, bf.ARDRegression, 3), [(60, 10), *shapes[1:]], ANY),
        ("`RelevanceVectorRegressor`", kernel_regression, [(60, 2)], ANY),
        *(
            (
                f"{NAMES[name]}, {method}",
                partial(_hierarchical, name, method),
                small,
                ANY,
            )
            for name in NAMES
            for method in ["mcmc", "variational"][: 1 + (name in ("laplace", "student_t"))]
        ),
        ("logistic", partial(_binary, "logit", "auto"), [(500, 3), (40, 3), (20, 40)], ANY),
        ("logistic, mcmc", partial(_binary, "logit", "mcmc"), [(40, 3)], EXACT),
        ("probit", partial(_binary, "probit", "auto"), [(40, 3)], ANY),
        ("probit, mcmc", partial(_binary, "probit", "mcmc"), [(40, 3)], ANY),
        ("softmax, 3 classes", _softmax, [(60, 3)], ANY),
        ("`RelevanceVectorClassifier`", _kernel_classification, [(100, 2)], ANY),
        *(
            (f"discriminant, {kind}", partial(_discriminant, kind), [(45, 4)], ANY)
            for kind in ("per_class", "shared", "diagonal")
        ),
    ]


def table() -> list[list[str]]:
    # A run that falls short of its diagnostics is counted as it is.
    warnings.simplefilter("ignore", ConvergenceWarning)
    lines = [["Estimator", "Data", "Parameters", "Mean or probability", "New rows", "Target"]]
    for name, trial, shapes, (least, most) in _rows():
        for shape in shapes:
            rng = np.random.default_rng(0)
            shares = np.mean([trial(*shape, rng) for _ in range(DATA_SETS)], axis=0)
            cells = [BLANK if np.isnan(share) else f"{share:.1%}" for share in shares]
            target = f"{least:.0%} to {most:.0%}" if most < 1 else f"{least:.0%}"
            is_met = least <= np.nanmin(shares) and np.nanmax(shares) <= most
            lines.append([name, "{}×{}".format(*shape), *cells, verdict(target, is_met)])
    return lines
