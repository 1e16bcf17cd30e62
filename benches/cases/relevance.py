"""Automatic relevance determination and relevance vector machines."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benches.case import Case, Contender, Data, Group

HELD_OUT = 2_000
NO_ERROR = Contender("held-out y", "relevance.no_error")


def few_effects(rows: int, columns: int, effects: int = 10) -> Data:
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, columns))
    return Data(X, X[:, :effects] @ rng.uniform(1, 2, effects) + rng.standard_normal(rows))


def friedman(rows: int) -> Data:
    from sklearn.datasets import make_friedman1

    return Data(*make_friedman1(rows, noise=1.0, random_state=0))


def moons(rows: int) -> Data:
    from sklearn.datasets import make_moons

    return Data(*make_moons(rows, noise=0.3, random_state=0))


def ard(rows: int, columns: int, target: float | None, effects: int = 10, **own: Any) -> Case:
    def contender(name: str, module: str, **options: Any) -> Contender:
        options |= {"estimator": f"{module}.ARDRegression", "rows": rows}
        return Contender(name, "relevance.fit", options)

    return Case(
        f"ARD, {rows:,}×{columns:,}, {effects} effects" + (", min_gain=0" if own else ""),
        partial(few_effects, rows + HELD_OUT, columns, effects),
        contender("bayesfast", "bayesfast", **own),
        None,
        (contender("scikit-learn", "sklearn.linear_model"),),
        oracle=NO_ERROR,
        target=target,
    )


def machine(
    name: str,
    data: Callable[[int], Data],
    rows: int,
    target: float | None = None,
    held_out: int = HELD_OUT,
    min_gain: float | str = "auto",
    told_noise: float | None = None,
    **options: Any,
) -> Case:
    """With `each`, it times calls of `predict` on that many rows.

    By default fastrvm often stops at a plane, with a few vectors. To compare like with like, a
    `min_gain` stops us there too, or `told_noise` holds its noise sd, so that it goes on.
    """
    ours, theirs = ("Classifier", "RVC") if data is moons else ("Regressor", "RVR")
    options |= {"rows": rows, "gamma": 1.0 if data is moons else 0.2, "fit_intercept": True}
    adapter = "relevance.predict" if "each" in options else "relevance.fit"
    own = {"estimator": f"bayesfast.RelevanceVector{ours}", "min_gain": min_gain}
    told = {"noise_fixed": True, "noise_std_init": told_noise} if told_noise else {}
    return Case(
        name,
        partial(data, rows + held_out),
        Contender("bayesfast", adapter, options | own),
        None,
        (Contender("fastrvm", adapter, options | told | {"estimator": f"fastrvm.{theirs}"}),),
        oracle=NO_ERROR,
        target=target,
    )


bulk = partial(machine, data=friedman, rows=1_000, held_out=200_000, each=200_000)

GROUPS = (
    Group(
        "ard",
        "Automatic relevance determination; the error is the RMS on held-out rows",
        (
            ard(100_000, 100, 10),
            ard(2_000, 500, 10),
            ard(2_000, 500, 10, min_gain=0),
            ard(200, 2_000, 10),
            ard(5_000, 300, None, effects=300),
            ard(100, 10, None, effects=3),
        ),
    ),
    Group(
        "relevance-vectors",
        "Relevance vector machines; the error is the held-out RMS, or the share misclassified",
        (
            machine("regression, Friedman 1, 2,000 rows", friedman, 2_000, 3),
            machine("regression, 500 rows, defaults (unequal errors)", friedman, 500),
            machine("regression, 500 rows, fastrvm at our error", friedman, 500, told_noise=2.0),
            machine("regression, 500 rows, bayesfast at its error", friedman, 500, min_gain=10),
            machine("classification, moons, 2,000 rows (errors ± 0.006)", moons, 2_000, 10),
            machine("classification, 300 rows (errors ± 0.006)", moons, 300),
            machine("predict one row", friedman, 1_000, held_out=500, each=1),
            bulk("predict 200,000 rows, defaults (unequal errors)"),
            bulk("predict 200,000 rows, fastrvm nearest our error", told_noise=0.7),
            bulk("predict 200,000 rows, bayesfast at its error", min_gain=30),
        ),
    ),
)
