"""Every kind of fit that the package offers, for the suites that run over all of them."""

from dataclasses import dataclass

import pytest
from sklearn.base import BaseEstimator, clone, is_classifier

import bayesfast as bf
from tests import support

Logistic, Probit = bf.BayesianLogisticRegression, bf.BayesianProbitRegression
Shrinkage, Discriminant = bf.ShrinkageRegression, bf.BayesianDiscriminantAnalysis
HYPERPRIORS = {"prior_hyperprior": (1, 1), "noise_hyperprior": (1, 1)}


@dataclass(frozen=True)
class Kind:
    """An estimator with default arguments, apart from those that choose its method."""

    name: str
    template: BaseEstimator
    classes: int = 0  # none for a regressor
    is_sampled: bool = False
    is_kernel: bool = False
    has_coefficients: bool = True  # one for each column of X

    @property
    def is_classifier(self):
        return is_classifier(self.template)

    def takes(self, argument):
        return argument in self.template.get_params()

    def offers(self, method):
        return hasattr(self.template, method)

    def make(self, **arguments):
        """An unfitted, seeded model."""
        seed = {"random_state": 0} if self.takes("random_state") else {}
        return clone(self.template).set_params(**seed | arguments)

    def data(self, rows=200, columns=3, seed=0):
        if self.classes > 2:
            return support.several_classes(rows, columns, self.classes, seed)
        return support.data_for(self.template, rows, columns, seed)


KINDS = [
    Kind("linear", bf.BayesianLinearRegression()),
    Kind("ridge", bf.BayesianRidge()),
    Kind("ridge-em", bf.BayesianRidge(method="em")),
    Kind("ridge-mcmc", bf.BayesianRidge(method="mcmc", **HYPERPRIORS), is_sampled=True),
    Kind("ard", bf.ARDRegression()),
    Kind("horseshoe", Shrinkage(), is_sampled=True),
    Kind("lasso", Shrinkage(prior="laplace"), is_sampled=True),
    Kind("lasso-variational", Shrinkage(prior="laplace", method="variational")),
    Kind("student", Shrinkage(prior="student_t"), is_sampled=True),
    Kind("student-variational", Shrinkage(prior="student_t", method="variational")),
    Kind("spike-slab", bf.SpikeSlabRegression(), is_sampled=True),
    Kind("vector-regressor", bf.RelevanceVectorRegressor(), is_kernel=True, has_coefficients=False),
    Kind("logistic", Logistic(), 2),
    Kind("logistic-laplace", Logistic(method="laplace"), 2),
    Kind("logistic-mcmc", Logistic(method="mcmc"), 2, is_sampled=True),
    Kind("probit", Probit(), 2),
    Kind("probit-mcmc", Probit(method="mcmc"), 2, is_sampled=True),
    Kind("softmax", Logistic(), 3),
    Kind(
        "vector-classifier",
        bf.RelevanceVectorClassifier(),
        2,
        is_kernel=True,
        has_coefficients=False,
    ),
    Kind("discriminant", Discriminant(), 3, has_coefficients=False),
    Kind("discriminant-shared", Discriminant(covariance="shared"), 2, has_coefficients=False),
    Kind("discriminant-diagonal", Discriminant(covariance="diagonal"), 2, has_coefficients=False),
]
BY_NAME = {kind.name: kind for kind in KINDS}


def each_kind(condition=lambda kind: True):
    """Runs a test once for each `kind` that meets the condition."""
    kinds = [kind for kind in KINDS if condition(kind)]
    return pytest.mark.parametrize("kind", kinds, ids=[kind.name for kind in kinds])
