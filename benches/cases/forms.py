"""Data frames, other layouts, wide data and sparse matrices."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from benches.case import Case, Contender, Data, Group, Work
from benches.cases.common import (
    LINEAR,
    LOGISTIC,
    MILLION,
    NEWTON_CHOLESKY,
    NEWTON_TOLERANCES,
    RIDGE,
    SKLEARN_RIDGE,
    one_gram_pass,
    twins,
)
from benches.data import classification, regression

ALLOWED_SLOWDOWN = {"pandas": 1.5, "polars": 1.5, "float32": 1.3, "Fortran": 1.3}

SPARSE_LEAST_SQUARES = Contender("SciPy", "scipy.sparse_least_squares")


def in_form(estimator: str, form: str) -> Case:
    ours, reference = twins("fit", estimator=estimator)
    return Case(
        f"{form}, {estimator}",
        partial(regression if estimator == LINEAR else classification, MILLION, 50),
        twins("fit", estimator=estimator, form=form)[0],
        reference,
        (Contender("our float64 C order", ours.adapter, ours.options),),
        work=one_gram_pass(MILLION, 50, 4 if form == "float32" else 8),
        target=1 / ALLOWED_SLOWDOWN[form],
    )


def sparse(estimator: str, data: Callable[..., Data], peer: Contender, oracle: Contender) -> Case:
    return Case(
        f"{estimator} 1,000,000×2,000",
        partial(data, MILLION, 2_000, entries=20),
        twins("fit", estimator=estimator)[0],
        None,  # the reference is dense, and would need 16 GB
        (peer,),
        oracle=oracle,
        work=Work(MILLION * 20 * 21 / 2 + 2_000**3 / 2, MILLION * 20 * 12),
        target=2,
        memory_bytes=500e6,
    )


GROUPS = (
    Group(
        "forms",
        "Other forms of a 1,000,000×50 input",
        tuple(in_form(model, form) for model in (LINEAR, LOGISTIC) for form in ALLOWED_SLOWDOWN),
    ),
    Group(
        "wide",
        "More columns than rows, without the covariance",
        (
            Case(
                f"{RIDGE} 500×10,000",
                partial(regression, 500, 10_000),
                twins("fit", estimator=RIDGE, cov=False)[0],
                Contender("the reference", "reference.wide_ridge"),
                (SKLEARN_RIDGE,),
                work=one_gram_pass(10_000, 500),
                target=100,
                memory_bytes=300e6,
            ),
        ),
    ),
    Group(
        "sparse",
        "Sparse input, 20 entries a row",
        (
            sparse(LINEAR, regression, SPARSE_LEAST_SQUARES, SPARSE_LEAST_SQUARES),
            sparse(
                LOGISTIC,
                classification,
                replace(NEWTON_CHOLESKY, ladder=NEWTON_TOLERANCES[3:]),  # each rung takes seconds
                Contender("SciPy", "scipy.sparse_laplace"),
            ),
        ),
    ),
)
