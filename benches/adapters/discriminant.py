"""Discriminant analysis: bayesfast, its NumPy twin, and scikit-learn's plug-in versions."""

from typing import Any

import numpy as np
import sklearn
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB

import bayesfast.reference
from benches.case import Answer, Array, Data, Trial

SCORED_ROWS = 1_000
PEERS = {
    "per_class": QuadraticDiscriminantAnalysis,
    "shared": LinearDiscriminantAnalysis,
    "diagonal": GaussianNB,
}


def ours(data: Data, covariance: str, predict: bool, reference: bool = False) -> Trial:
    package = bayesfast.reference if reference else bayesfast
    return _trial(package.BayesianDiscriminantAnalysis(covariance=covariance), data, predict)


def plug_in(data: Data, covariance: str, predict: bool, **options: Any) -> Trial:
    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
    return _trial(PEERS[covariance](**options), data, predict)


def _trial(model: Any, data: Data, predict: bool) -> Trial:
    if predict:
        model.fit(data.X, data.y)
        return Trial(lambda: model.predict_proba(data.X), _answer)
    return Trial(
        lambda: model.fit(data.X, data.y),
        lambda fitted: _answer(fitted.predict_proba(data.X[:SCORED_ROWS])),
    )


def _answer(probabilities: Array) -> Answer:
    """With an sd of 1, so that an error is a gap in probability."""
    scored = probabilities[:SCORED_ROWS].ravel()
    return Answer(scored, np.ones_like(scored))
