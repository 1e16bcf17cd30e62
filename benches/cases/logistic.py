"""Logistic Laplace fits."""

from functools import partial

from benches.case import Case, Contender, Group
from benches.cases.common import (
    LBFGS_TOLERANCES,
    LOGISTIC,
    MILLION,
    NEWTON_CHOLESKY,
    NEWTON_TOLERANCES,
    one_gram_pass,
    twins,
)
from benches.data import classification

# intelex runs to far more accuracy than is needed whatever its `tol`.
ITERATION_LIMITS = tuple({"max_iter": limit} for limit in (*range(6, 26), 30, 40, 1_000))

LOGISTIC_PEERS = (
    Contender("intelex lbfgs", "intelex.logistic", {}, ITERATION_LIMITS),
    Contender("scikit-learn lbfgs", "sklearn.logistic", {"solver": "lbfgs"}, LBFGS_TOLERANCES),
    NEWTON_CHOLESKY,
    Contender("glum", "glum.logistic", {}, NEWTON_TOLERANCES),
)


def logistic(rows: int, columns: int, target: float) -> Case:
    return Case(
        f"{rows:,}×{columns}",
        partial(classification, rows, columns),
        *twins("fit", estimator=LOGISTIC),
        LOGISTIC_PEERS,
        work=one_gram_pass(rows, columns),  # the Hessian at the mode
        target=target,
        memory_share=0.25,
    )


GROUPS = (
    Group(
        "newton",
        "Default logistic fits, here Laplace by Newton's method; no peer gives a covariance",
        (logistic(MILLION, 50, 2), logistic(MILLION, 10, 2), logistic(200_000, 200, 1)),
    ),
)
