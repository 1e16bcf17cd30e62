"""Every public call on inputs that nothing was tuned to, against whoever is fastest at that job.

The rivals are the NumPy reference and, where it has the call, scikit-learn at its defaults, which
does less. Each row of the table is one call: its median ratio, and the input where it does worst.
"""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse
from scipy.special import expit
from sklearn import datasets, linear_model
from sklearn.base import is_classifier
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

import bayesfast as bf
from bayesfast import reference
from benches.case import Array
from benches.markdown import BLANK, duration, number
from benches.timing import timed

TITLE = "Every call, on inputs that nothing was tuned to"
SHAPES = [(30, 3), (300, 1), (1_000, 7), (8_000, 33), (12_000, 130), (3_000, 1_000), (10**7, 3)]
KINDS = ["correlated", "badly scaled", "one-hot", "collinear", "rare events", "weights"]
FORMS = {
    "pandas": lambda X: pd.DataFrame(X).add_prefix("x"),
    "polars": pl.DataFrame,
    "Fortran order": np.asfortranarray,
    "a slice": lambda X: np.hstack([X, X])[:, : X.shape[1]],
    "integers": lambda X: (10 * X).astype(int),
    "CSR": lambda X: sparse.csr_array(X * (X > 1.3)),
    "CSC": lambda X: sparse.csc_array(X * (X > 1.3)),
}
MOST_PREDICTED, BUDGET_SECONDS = 20_000, 0.02
BLAS_SPIN_SECONDS = 0.12  # for so long after a rival's call, its threads keep the cores busy


class Input(NamedTuple):
    name: str
    X: Any
    y: Array
    labels: Array
    weights: Array | None = None
    classes: Array | None = None


class Model(NamedTuple):
    """``most_work`` caps rows × columns² for the rivals; the other limits hold for all."""

    ours: Any
    rivals: tuple[Any, ...]
    most_work: float = np.inf
    most_columns: float = np.inf
    most_rows: float = np.inf
    has_more_classes: bool = False


class Timing(NamedTuple):
    call: str
    input: str
    ours: float
    rival: float | None


MODELS = {
    "linear": Model(
        bf.BayesianLinearRegression(),
        (reference.BayesianLinearRegression(), linear_model.LinearRegression()),
    ),
    "ridge": Model(bf.BayesianRidge(), (reference.BayesianRidge(), linear_model.BayesianRidge())),
    "ARD": Model(bf.ARDRegression(), (linear_model.ARDRegression(),), 3e8),
    "horseshoe": Model(bf.ShrinkageRegression(random_state=0), (), most_columns=130),
    "spike and slab": Model(bf.SpikeSlabRegression(random_state=0), (), most_columns=130),
    "logistic": Model(
        bf.BayesianLogisticRegression(),
        (linear_model.LogisticRegression(solver="newton-cholesky"),),
    ),
    "probit Laplace": Model(
        bf.BayesianProbitRegression(method="laplace"),
        (reference.BayesianProbitRegression(method="laplace"),),
        2e7,
    ),
    "logistic MCMC": Model(
        bf.BayesianLogisticRegression(method="mcmc", random_state=0), (), most_columns=130
    ),
    "softmax": Model(
        bf.BayesianLogisticRegression(),
        (linear_model.LogisticRegression(solver="newton-cholesky"),),
        most_columns=130,
        most_rows=20_000,
        has_more_classes=True,
    ),
    "vector regressor": Model(bf.RelevanceVectorRegressor(), (), most_rows=1_000),
    "vector classifier": Model(bf.RelevanceVectorClassifier(), (), most_rows=1_000),
    "discriminant": Model(
        bf.BayesianDiscriminantAnalysis(), (QuadraticDiscriminantAnalysis(reg_param=1e-3),)
    ),
}


def table() -> list[list[str]]:
    by_call = defaultdict(list)
    for timing in timings():
        by_call[timing.call].append(timing)
    header = ["Call", "Median against the fastest rival", "Worst", "Where", "bayesfast there"]
    return [header, *(_row(call, found) for call, found in by_call.items())]


def _row(call: str, found: list[Timing]) -> list[str]:
    ratios = {each: each.rival / each.ours for each in found if each.rival}
    if not ratios:
        slowest = max(found, key=lambda each: each.ours)
        return [call, "no rival", BLANK, f"slowest: {slowest.input}", duration(slowest.ours)]
    worst = min(ratios, key=ratios.get)
    least = f"{number(ratios[worst])}×" if ratios[worst] >= 1 else f"**{number(ratios[worst])}×**"
    median = f"{number(float(np.median(list(ratios.values()))))}×"
    return [call, median, least, worst.input, duration(worst.ours)]


def timings() -> Iterator[Timing]:
    warnings.simplefilter("ignore")
    with TemporaryDirectory() as folder:
        for data in _inputs():
            for name, model in MODELS.items():
                if data.X.shape[1] <= model.most_columns and len(data.y) <= model.most_rows:
                    yield from _time_model(name, model, data, Path(folder) / "model")


def _time_model(name: str, model: Model, data: Input, path: Path) -> Iterator[Timing]:
    affordable = len(data.y) * data.X.shape[1] ** 2 <= model.most_work
    rivals = list(model.rivals) if affordable else []
    if model.has_more_classes:
        thirds = np.digitize(data.y, np.quantile(data.y, [0.3, 0.7]))
        data = data._replace(labels=thirds if data.classes is None else data.classes)
    calls = _calls(model.ours, data, path)
    sleep(BLAS_SPIN_SECONDS)
    our_times = [_best(run, model.ours) for run in calls.values()]
    for (call, run), ours in zip(calls.items(), our_times, strict=True):
        theirs = []
        for rival in tuple(rivals):
            try:
                theirs.append(_best(run, rival))
            except Exception:  # it lacks the call, or fails on this input
                if call == "fit":
                    rivals.remove(rival)
        yield Timing(f"{name}: {call}", data.name, ours, min(theirs, default=None))


def _calls(ours: Any, data: Input, path: Path) -> dict[str, Callable[[Any], Any]]:
    X, y = data.X, data.labels if is_classifier(ours) else data.y
    weights = {} if data.weights is None else {"sample_weight": data.weights}
    # A sampled model's prediction is 4,000 of another's.
    is_sampled = ours.get_params().get("method") == "mcmc"
    new, one = X[: MOST_PREDICTED // (20 if is_sampled else 1)], X[:1]
    calls = {"fit": lambda model: model.fit(X, y, **weights)}
    calls["predict"] = lambda model: model.predict(new)
    if is_classifier(ours):
        calls["predict_proba"] = lambda model: model.predict_proba(new)
        if isinstance(ours, bf.BayesianLogisticRegression) and not is_sampled:
            calls["predict_proba, plug-in"] = lambda model: model.predict_proba(
                new, *["plugin"] * (model is ours)
            )
        calls["predict_proba, one row"] = lambda model: model.predict_proba(one)
    else:
        calls["predict with sd"] = lambda model: model.predict(new, return_std=True)
        calls["predict with sd, one row"] = lambda model: model.predict(one, return_std=True)
    if not is_classifier(ours) or len(np.unique(y[:1_000])) <= 2:
        calls["predict_interval"] = lambda model: model.predict_interval(new)
    if not isinstance(ours, bf.BayesianDiscriminantAnalysis):
        calls["summary"] = lambda model: str(model.posterior_.summary())
    calls["10 draws of y"] = lambda model: model.sample_y(new, 10, 0)
    if len(y) <= (1_000 if is_sampled else MOST_PREDICTED):
        calls["loo"] = lambda model: model.loo(X, y, **weights)
    calls["save and load"] = lambda model: (model.save(path), bf.load(path))
    return calls


def _best(run: Callable[[Any], Any], model: Any) -> float:
    deadline = perf_counter() + BUDGET_SECONDS
    times = [timed(lambda: run(model))[0]]
    while perf_counter() < deadline or (len(times) < 3 and times[0] < 0.2):
        times.append(timed(lambda: run(model))[0])
    return min(times)


def _inputs() -> Iterator[Input]:
    for rows, columns in SHAPES:
        yield _simulated("independent", rows, columns)
    for kind in KINDS:
        yield _simulated(kind, 20_000, 33)
    plain = _simulated("independent", 5_000, 70)
    for name, form in FORMS.items():
        yield plain._replace(name=f"{plain.name}, {name}", X=form(plain.X))
    X, y = datasets.load_diabetes(return_X_y=True, scaled=False)
    yield Input("diabetes", X, y, y > 140)
    X, labels = datasets.load_breast_cancer(return_X_y=True)
    yield Input("breast cancer", X[:, 1:].copy(), X[:, 0].copy(), labels)
    for name, load in (("wine", datasets.load_wine), ("digits", datasets.load_digits)):
        X, classes = load(return_X_y=True)
        yield Input(name, X, classes.astype(float), classes % 2 == 1, classes=classes)


def _simulated(kind: str, rows: int, columns: int) -> Input:
    rng = np.random.default_rng(2)
    X = rng.standard_normal((rows, columns))
    if kind == "correlated":
        X += 5 * rng.standard_normal((rows, 1))
    elif kind == "one-hot":
        X[:, 3:] = np.eye(columns - 3)[rng.geometric(0.15, rows) % (columns - 3)]
    elif kind == "collinear":
        X[:, -3:] = X[:, :3] + X[:, 3:6]
    signal = X @ (rng.standard_normal(columns) * (np.arange(columns) % 3 == 0))
    signal /= signal.std()
    if kind == "badly scaled":
        X = (X + 1_000 * rng.standard_normal(columns)) * np.logspace(-6, 6, columns)
    labels = rng.random(rows) < expit(signal - 5.5 * (kind == "rare events"))
    weights = rng.exponential(size=rows) if kind == "weights" else None
    name = f"{rows:,}×{columns:,}" + f", {kind}" * (kind != "independent")
    return Input(name, X, signal + rng.standard_normal(rows), labels, weights)
