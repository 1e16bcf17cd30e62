"""Shrinkage priors, spike and slab, and the sampled ridge."""

from functools import partial
from typing import Any

import numpy as np

from benches.case import Case, Contender, Data, Group

SHRINKAGE, SPIKE_SLAB = "ShrinkageRegression", "SpikeSlabRegression"
HYPERPRIORS = {"prior_hyperprior": (1.0, 1.0), "noise_hyperprior": (1.0, 1.0)}


def few_effects(rows: int, columns: int, effects: int = 10, correlation: float = 0.0) -> Data:
    """Effects of size one beside noise of sd one; neighbouring columns have `correlation`."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, columns))
    for j in range(1, columns):
        X[:, j] = correlation * X[:, j - 1] + np.sqrt(1 - correlation**2) * X[:, j]
    signal = X[:, rng.choice(columns, effects, replace=False)] @ rng.choice([-1, 1], effects)
    return Data(X, 3.0 + signal + rng.standard_normal(rows))


def ours(function: str, **options: Any) -> Contender:
    return Contender("bayesfast", f"bayesfast.{function}", options)


def default_fit(name: str, data: tuple[Any, ...], estimator: str, **options: Any) -> Case:
    fit = Contender("bayesfast", "gibbs.sample", {"estimator": estimator, **options})
    title = f"{name}, {data[0]:,}×{data[1]:,}"
    return Case(title, partial(few_effects, *data), fit, None, (), least_ess=400)


def per_draw(name: str, data: tuple[Any, ...], *peers: Contender, **options: Any) -> Case:
    options = {"estimator": SHRINKAGE} | options
    return Case(
        f"{name}, {data[0]:,}×{data[1]:,}",
        partial(few_effects, *data),
        Contender("bayesfast", "gibbs.sample", options),
        Contender("the reference", "gibbs.sample_reference", options),
        peers,
        target=50 if peers else None,
        per_ess=True,
    )


def prediction(what: str, rows: int) -> Case:
    return Case(
        f"{what}, {rows:,} at a time",
        partial(few_effects, 1_000, 100),
        Contender("bayesfast", "gibbs.predict", {"what": what, "rows": rows}),
        None,
        (Contender("NumPy", "gibbs.predict_by_numpy", {"what": what, "rows": min(rows, 200)}),),
    )


GROUPS = (
    Group(
        "gibbs",
        "Gibbs sampling of 10 effects: least bulk ESS a second, compilation left out",
        (
            per_draw("horseshoe", (1_000, 100), Contender("NumPyro", "horseshoe.nuts")),
            per_draw("horseshoe, correlation 0.9", (300, 100, 10, 0.9)),
            per_draw("Laplace", (1_000, 100), prior="laplace"),
            per_draw("Student-t", (1_000, 100), prior="student_t"),
            per_draw("ridge", (1_000, 100), estimator="BayesianRidge", **HYPERPRIORS),
        ),
    ),
    Group(
        "gibbs-sweep",
        "Spike and slab, per sweep of one chain over all columns",
        (
            Case(
                "1,000×1,000",
                partial(few_effects, 1_000, 1_000),
                Contender("bayesfast", "gibbs.sweeps"),
                None,
                (Contender("the reference", "gibbs.reference_sweeps"),),
                target=30,
            ),
        ),
    ),
    Group(
        "gibbs-fits",
        "Whole default fits under hierarchical priors",
        (
            default_fit("spike and slab (target: under 10 s)", (1_000, 1_000), SPIKE_SLAB),
            default_fit("spike and slab", (200, 2_000), SPIKE_SLAB),
            default_fit("spike and slab, no zeros", (2_000, 200, 200), SPIKE_SLAB),
            default_fit("horseshoe", (100_000, 50), SHRINKAGE),
            default_fit("horseshoe", (200, 2_000), SHRINKAGE),
            *(
                Case(
                    f"{prior}, {method}, {rows:,}×{columns:,}",
                    partial(few_effects, rows, columns),
                    ours("fit", estimator=SHRINKAGE, cov=False, prior=prior, method=method),
                    None,
                    (),
                )
                for prior, method, rows, columns in [
                    ("student_t", "variational", 200, 2_000),
                    ("laplace", "em", 10_000, 500),
                ]
            ),
        ),
    ),
    Group(
        "gibbs-predict",
        "Predictions from 4,000 draws of 100 coefficients, per row",
        tuple(
            prediction(what, rows) for what in ("mean", "std", "interval") for rows in (1, 5_000)
        ),
    ),
)
