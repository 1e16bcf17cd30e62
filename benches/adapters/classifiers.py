"""Probit, softmax and predicted probabilities, for bayesfast and its peers."""

import importlib
from typing import Any

import numpy as np

from benches.case import Answer, Array, Data, Trial
from benches.priors import WEAK_PRIOR_SD


def statsmodels_probit(data: Data) -> Trial:
    """Maximum likelihood, which a million rows make the same problem."""
    from statsmodels.discrete.discrete_model import Probit

    design = np.column_stack([np.ones(len(data.y)), data.X])
    return Trial(
        lambda: Probit(data.y, design, check_rank=False).fit(disp=False, tol=1e-4),
        lambda fit: Answer(fit.params, fit.bse),
    )


def sklearn_softmax(data: Data, solver: str, tol: float) -> Trial:
    model = _sklearn(C=WEAK_PRIOR_SD**2 / 2, solver=solver, tol=tol, max_iter=1_000)

    def read(model: Any) -> Answer:
        by_class = np.column_stack([model.intercept_, model.coef_])
        return Answer((by_class[1:] - by_class[0]).ravel())

    return Trial(lambda: model.fit(data.X, data.y), read)


def sklearn_probabilities(data: Data) -> Trial:
    model = _sklearn().fit(data.X, data.y)
    return Trial(lambda: model.predict_proba(data.X))


def differences(model: Any) -> Answer:
    """Each class less the first. A coefficient's own sd is mostly the prior's, which all share."""
    classes, width = len(model.classes_), model.coef_.shape[1] + 1
    weights: Array = np.kron(np.eye(classes)[1:] - np.eye(classes)[0], np.eye(width))
    variances = np.diag(weights @ model.posterior_.cov @ weights.T)
    return Answer(weights @ model.posterior_.mean, np.sqrt(variances))


def _sklearn(**options: Any) -> Any:
    return importlib.import_module("benches.adapters.sklearn").LogisticRegression(**options)
