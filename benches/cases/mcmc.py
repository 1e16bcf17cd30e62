"""Logistic MCMC."""

from collections.abc import Callable
from functools import partial
from typing import Any

from benches.case import Case, Contender, Data, Group, Work
from benches.cases.common import (
    LOGISTIC,
    MILLION,
    one_gram_pass,
    twins,
)
from benches.data import classification, german_credit

# On tall data the reference's Laplace fit is nearer the truth than any short chain.
LAPLACE = Contender("Laplace", "bayesfast.fit", {"estimator": LOGISTIC, "reference": True})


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


GROUPS = (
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
