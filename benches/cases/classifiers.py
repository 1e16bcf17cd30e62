"""Probit, variational fits, learned priors, softmax and predicted probabilities."""

from dataclasses import replace
from functools import partial

import numpy as np

from benches.case import Case, Contender, Data, Group
from benches.cases.common import (
    LBFGS_TOLERANCES,
    LOGISTIC,
    MILLION,
    NEWTON_TOLERANCES,
    one_gram_pass,
    twins,
)
from benches.data import classification

TALL = partial(classification, MILLION, 50)
OUR_LAPLACE = replace(
    twins("fit", estimator=LOGISTIC, method="laplace")[0], name="our logit Laplace"
)
PROBIT = twins("fit", estimator="BayesianProbitRegression", method="laplace")


def five_classes() -> Data:
    X, rng = classification(200_000, 50).X, np.random.default_rng(2)
    logits = (X - X.mean(axis=0)) @ rng.normal(0, 0.1, (50, 5))
    return Data(X, np.argmax(logits + rng.gumbel(size=logits.shape), axis=1).astype(np.float64))


def digits() -> Data:
    from sklearn.datasets import load_digits

    return Data(*load_digits(return_X_y=True))


def beside_laplace(name: str, ours: Contender, allowed_slowdown: float) -> Case:
    work = one_gram_pass(MILLION, 50)
    name = f"{name} 1,000,000×50"
    return Case(name, TALL, ours, None, (OUR_LAPLACE,), work=work, target=1 / allowed_slowdown)


def logistic(**options: str) -> Contender:
    return twins("fit", estimator=LOGISTIC, **options)[0]


SOFTMAX_PEERS = tuple(
    Contender(f"scikit-learn {solver}", "classifiers.sklearn_softmax", {"solver": solver}, ladder)
    for solver, ladder in [("lbfgs", LBFGS_TOLERANCES), ("newton-cholesky", NEWTON_TOLERANCES[2:])]
)

GROUPS = (
    Group(
        "classifiers",
        "Probit, variational, learned-prior and softmax fits, and predicted probabilities",
        (
            Case(
                "probit 1,000,000×50",
                TALL,
                *PROBIT,
                (Contender("statsmodels", "classifiers.statsmodels_probit"),),
                work=one_gram_pass(MILLION, 50),
                target=10,
            ),
            beside_laplace("probit beside logit", PROBIT[0], 1.5),
            beside_laplace("variational", logistic(method="variational"), 4),
            beside_laplace("learned prior", logistic(prior_precision="evidence"), 4),
            Case(
                "exact predict_proba 1,000,000×50",
                TALL,
                twins("probabilities")[0],
                None,
                (Contender("scikit-learn, plug-in", "classifiers.sklearn_probabilities"),),
                work=one_gram_pass(MILLION, 50),
                target=1 / 2,
            ),
            Case(
                "softmax 200,000×50, 5 classes",
                five_classes,
                *twins("softmax"),
                SOFTMAX_PEERS,
                work=one_gram_pass(10 * 200_000, 50, 0),  # one product for each pair of classes
                target=2,
            ),
            Case("ten digits 1,797×64, variational", digits, twins("softmax")[0], None, ()),
        ),
    ),
)
