"""scikit-learn, without its finite checks and copies."""

from typing import Any

import numpy as np
import sklearn
from sklearn.linear_model import BayesianRidge, LogisticRegression

from benches.case import Answer, Data, Trial
from benches.priors import WEAK_PRIOR_SD

sklearn.set_config(assume_finite=True, skip_parameter_validation=True)

NO_HYPERPRIORS = {"alpha_1": 0.0, "alpha_2": 0.0, "lambda_1": 0.0, "lambda_2": 0.0}


def coefficients(model: Any) -> Answer:
    return Answer(np.append(model.intercept_, model.coef_))


def bayesian_ridge(data: Data) -> Trial:
    # Without a copy X is centred in place: repeats cost the same, and only the first is read.
    model = BayesianRidge(copy_X=False, **NO_HYPERPRIORS)
    return Trial(lambda: model.fit(data.X, data.y), coefficients)


def predict(data: Data) -> Trial:
    model = BayesianRidge(**NO_HYPERPRIORS).fit(data.X, data.y)
    return Trial(lambda: model.predict(data.X, return_std=True), lambda pair: Answer(*pair))


def logistic(data: Data, solver: str, tol: float) -> Trial:
    model = LogisticRegression(C=WEAK_PRIOR_SD**2, solver=solver, tol=tol, max_iter=1_000)
    return Trial(lambda: model.fit(data.X, data.y), coefficients)
