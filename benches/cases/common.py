"""Contenders and settings that several topics use."""

from typing import Any

from benches.case import Contender, Work

LINEAR, RIDGE = "BayesianLinearRegression", "BayesianRidge"
LOGISTIC = "BayesianLogisticRegression"
MILLION = 1_000_000

NEWTON_TOLERANCES = tuple({"tol": tol} for tol in (1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-8))
LBFGS_TOLERANCES = tuple({"tol": tol} for tol in (1e-4, 3e-5, 1e-5, 3e-6, 1e-6, 3e-7, 1e-8))
SKLEARN_RIDGE = Contender("scikit-learn", "sklearn.bayesian_ridge")
NEWTON_CHOLESKY = Contender(
    "scikit-learn newton-cholesky",
    "sklearn.logistic",
    {"solver": "newton-cholesky"},
    NEWTON_TOLERANCES,
)


def twins(function: str, **options: Any) -> tuple[Contender, Contender]:
    """bayesfast and the reference, making the same call."""
    adapter = f"bayesfast.{function}"
    return (
        Contender("bayesfast", adapter, options),
        Contender("the reference", adapter, {**options, "reference": True}),
    )


def one_gram_pass(rows: int, columns: int, bytes_each: int = 8) -> Work:
    return Work(rows * columns * (columns + 1) / 2, rows * columns * bytes_each)
