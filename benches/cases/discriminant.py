"""Discriminant analysis, fitted and applied."""

from functools import partial

import numpy as np

from benches.case import Case, Contender, Data, Group
from benches.cases.common import MILLION, one_gram_pass
from benches.data import regression

SOLVERS = {"per_class": ("svd", "eigen"), "shared": ("lsqr",), "diagonal": ()}


def clouds(rows: int, columns: int, classes: int) -> Data:
    """Classes that differ in their means, and in the spread of each column."""
    X, rng = regression(rows, columns).X, np.random.default_rng(2)
    y = rng.integers(classes, size=rows)
    X *= rng.uniform(0.8, 1.25, (classes, columns))[y]
    X += rng.normal(0, columns**-0.5, (classes, columns))[y]
    return Data(X, y)


def case(
    shape: tuple[int, int, int],
    covariance: str = "per_class",
    predict: bool = False,
    target: float | None = None,
) -> Case:
    (rows, columns, classes), options = shape, {"covariance": covariance, "predict": predict}
    peers = tuple(
        Contender(f"scikit-learn {solver}", "discriminant.plug_in", options | {"solver": solver})
        for solver in SOLVERS[covariance][-1 if predict else 0 :]
    ) or (Contender("scikit-learn GaussianNB", "discriminant.plug_in", options),)
    # The reference would take longer than all the rest together on the largest data.
    twin = Contender("the reference", "discriminant.ours", options | {"reference": True})
    is_large = rows * classes > MILLION
    job = "predict_proba" if predict else "fit"
    is_one_gram_pass = covariance != "diagonal" and not predict
    return Case(
        f"{job}, {covariance}, {rows:,}×{columns}, {classes} classes",
        partial(clouds, *shape),
        Contender("bayesfast", "discriminant.ours", options),
        None if is_large else twin,
        peers,
        oracle=peers[-1] if is_large else twin,
        work=one_gram_pass(rows, columns) if is_one_gram_pass else None,
        target=target,
        memory_share=0.05 if target else None,
    )


LARGE, MANY_CLASSES = (MILLION, 50, 2), (200_000, 20, 30)

GROUPS = (
    Group(
        "discriminant",
        "Discriminant analysis; errors are gaps in probability, on large data from a plug-in fit",
        (
            case(LARGE, target=10),
            case(LARGE, predict=True),
            case(MANY_CLASSES),
            case(MANY_CLASSES, predict=True),
            case(MANY_CLASSES, "shared"),
            case(MANY_CLASSES, "diagonal"),
            case((150, 4, 3)),
        ),
    ),
)
