"""Every case, with its rivals and its target. A new estimator needs only new entries here."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from benches.case import Case, Contender, Data, Group, Work
from benches.data import classification, german_credit, regression

LINEAR, RIDGE = "BayesianLinearRegression", "BayesianRidge"
LOGISTIC = "BayesianLogisticRegression"
MILLION = 1_000_000
ALLOWED_SLOWDOWN = {"pandas": 1.5, "polars": 1.5, "float32": 1.3, "Fortran": 1.3}

NEWTON_TOLERANCES = tuple({"tol": tol} for tol in (1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-8))
LBFGS_TOLERANCES = tuple({"tol": tol} for tol in (1e-4, 3e-5, 1e-5, 3e-6, 1e-6, 3e-7, 1e-8))
# intelex runs to far more accuracy than is needed whatever its `tol`.
ITERATION_LIMITS = tuple({"max_iter": limit} for limit in (*range(6, 26), 30, 40, 1_000))

# On tall data the reference's Laplace fit is nearer the truth than any short chain.
LAPLACE = Contender("Laplace", "bayesfast.fit", {"estimator": LOGISTIC, "reference": True})
GRAM = Contender("NumPy Gram", "numpy.gram")
INTELEX_RIDGE = Contender("intelex Ridge", "intelex.ridge")
SKLEARN_RIDGE = Contender("scikit-learn", "sklearn.bayesian_ridge")
NEWTON_CHOLESKY = Contender(
    "scikit-learn newton-cholesky",
    "sklearn.logistic",
    {"solver": "newton-cholesky"},
    NEWTON_TOLERANCES,
)
LOGISTIC_PEERS = (
    Contender("intelex lbfgs", "intelex.logistic", {}, ITERATION_LIMITS),
    Contender("scikit-learn lbfgs", "sklearn.logistic", {"solver": "lbfgs"}, LBFGS_TOLERANCES),
    NEWTON_CHOLESKY,
    Contender("glum", "glum.logistic", {}, NEWTON_TOLERANCES),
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


def nuts_peers(**options: Any) -> tuple[Contender, Contender]:
    return Contender("nutpie", "nutpie.nuts", options), Contender(
        "NumPyro", "numpyro.nuts", options
    )


def random_walk(rows: int, columns: int, steps: int, target: float) -> Case:
    # A step costs the same however long the chain, so the slow contenders take fewer.
    return Case(
        f"{rows:,}×{columns}",
        partial(classification, rows, columns),
        Contender("bayesfast", "bayesfast.random_walk", {"steps": steps}),
        Contender("the reference", "reference.random_walk", {"steps": steps // 20}),
        (Contender("NumPy loop", "numpy.random_walk", {"steps": steps // 20}),),
        oracle=LAPLACE if rows > 10_000 else nuts_peers()[1],
        work=Work(rows * columns),  # X stays in cache
        target=target,
    )


def against_nuts(name: str, data: Callable[[], Data], target: float, **prior: bool) -> Case:
    peers = nuts_peers(**prior)
    ours = twins("sample", **prior)[0]
    return Case(name, data, ours, None, peers, oracle=peers[1], target=target, per_ess=True)


def against_point_estimate(columns: int) -> Case:
    return Case(
        f"1,000,000×{columns}",
        partial(classification, MILLION, columns),
        twins("sample")[0],
        None,
        (Contender("scikit-learn", "sklearn.logistic", {"solver": "lbfgs"}, ({"tol": 1e-8},)),),
        oracle=LAPLACE,
        work=one_gram_pass(MILLION, columns),
        target=1,
        least_ess=2_000,
    )


SPARSE_LEAST_SQUARES = Contender("SciPy", "scipy.sparse_least_squares")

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
    Group(
        "newton",
        "Logistic Laplace fits by Newton's method; no peer gives a covariance",
        (logistic(MILLION, 50, 2), logistic(MILLION, 10, 2), logistic(200_000, 200, 1)),
    ),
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
    Group(
        "random-walk",
        "Random-walk Metropolis-Hastings, per chain-step of 4 chains",
        (
            random_walk(1_000, 25, steps=100_000, target=25),
            random_walk(10_000, 20, steps=25_000, target=25),
            random_walk(100_000, 20, steps=5_000, target=12),
        ),
    ),
    Group(
        "nuts",
        "Automatic MCMC against NUTS: least bulk ESS a second, 4×1,000 draws, compilation left out",
        (
            against_nuts("German credit 1,000×25", german_credit, 20, unit_prior=True),
            against_nuts("10,000×20", partial(classification, 10_000, 20), 100),
            against_nuts("100,000×20", partial(classification, 100_000, 20), 500),
            against_nuts("2,000×300", partial(classification, 2_000, 300), 2),
        ),
    ),
    Group(
        "tall-mcmc",
        "Automatic MCMC, 4×1,000 draws, against a point estimate",
        (against_point_estimate(20), against_point_estimate(50)),
    ),
)
