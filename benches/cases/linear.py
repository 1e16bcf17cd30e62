"""Linear fits, predictions and updates."""

from functools import partial
from typing import Any

from benches.case import Case, Contender, Group, Work
from benches.cases.common import LINEAR, MILLION, RIDGE, SKLEARN_RIDGE, one_gram_pass, twins
from benches.data import regression

GRAM = Contender("NumPy Gram", "numpy.gram")
INTELEX_RIDGE = Contender("intelex Ridge", "intelex.ridge")


def linear(
    estimator: str, rows: int, columns: int, peers: tuple[Contender, ...], **targets: Any
) -> Case:
    return Case(
        f"{estimator} {rows:,}×{columns:,}",
        partial(regression, rows, columns),
        *twins("fit", estimator=estimator),
        peers,
        work=one_gram_pass(rows, columns),
        **targets,
    )


def tall_linear(rows: int, columns: int, target: float) -> list[Case]:
    peers = (INTELEX_RIDGE, GRAM, SKLEARN_RIDGE)
    return [
        linear(estimator, rows, columns, peers, target=target, memory_share=0.05)
        for estimator in (LINEAR, RIDGE)
    ]


def evidence(method: str) -> Case:
    return Case(
        f"{method} 500×200",
        partial(regression, 500, 200),
        *twins("fit", estimator=RIDGE, method=method),
        (SKLEARN_RIDGE,),
        work=one_gram_pass(500, 200),
    )


def cholesky(rows: int, columns: int) -> Case:
    known = {"prior_precision": 1.0, "noise_precision": 1.0, "fit_intercept": False}
    return Case(
        f"known precisions {rows:,}×{columns:,}",
        partial(regression, rows, columns),
        *twins("fit", estimator=RIDGE, **known),
        (Contender("SciPy", "scipy.known_precisions"),),
        work=Work(rows * columns**2 / 2 + columns**3 / 2),  # Gram, then factor and inverse
    )


def update(columns: int, target: float) -> Case:
    return Case(
        f"partial_fit, d = {columns}",
        partial(regression, 1_000, columns),
        *twins("update", estimator=LINEAR),
        (Contender("river", "river.learn_one"),),
        work=Work(columns**2),
        target=target,
    )


def thompson(columns: int, known_noise: bool) -> Case:
    if known_noise:
        model = {"estimator": RIDGE, "prior_precision": 1.0, "noise_precision": 1.0}
    else:
        model = {"estimator": LINEAR, "prior_strength": 1.0, "noise_prior": (1.0, 1.0)}
    return Case(
        f"update and Thompson draw, {'known' if known_noise else 'unknown'} noise, d = {columns}",
        partial(regression, 1_000, columns),
        *twins("update", draw=True, fit_intercept=False, **model),
        (Contender("bayesianbandits", "bayesianbandits.thompson", {"known_noise": known_noise}),),
        work=Work(1.5 * columns**2),
        target=15,
    )


GROUPS = (
    Group(
        "linear",
        "Linear fits, covariance included (errors between ridge and flat priors are shrinkage)",
        (
            *tall_linear(MILLION, 50, target=2),
            *tall_linear(MILLION, 10, target=2),
            *tall_linear(200_000, 200, target=1.3),
            *(linear(model, 200, 10, (SKLEARN_RIDGE,), target=10) for model in (LINEAR, RIDGE)),
        ),
    ),
    Group(
        "predict",
        "Predictions with their sd",
        (
            Case(
                f"{RIDGE} 1,000,000×50",
                partial(regression, MILLION, 50),
                *twins("predict", estimator=RIDGE),
                (Contender("scikit-learn", "sklearn.predict"),),
                work=one_gram_pass(MILLION, 50),
                target=8,
            ),
        ),
    ),
    Group("cholesky", "Cholesky posterior solves", (cholesky(400, 200), cholesky(2_000, 1_000))),
    Group("evidence", "The evidence iteration", (evidence("mackay"), evidence("em"))),
    Group(
        "streaming",
        "Rank-one updates, per row",
        (
            *(update(10, target=2), update(50, target=2), update(200, target=4)),
            *(thompson(columns, known) for columns in (10, 50) for known in (True, False)),
        ),
    ),
)
