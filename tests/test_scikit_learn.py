"""The estimators keep scikit-learn's contract."""

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import bayesfast as bf


@parametrize_with_checks(
    [
        bf.BayesianLinearRegression(),
        bf.BayesianRidge(),
        bf.BayesianRidge(method="em"),
        bf.BayesianLogisticRegression(),
        bf.BayesianLogisticRegression(method="laplace"),
        bf.BayesianProbitRegression(),
        bf.ARDRegression(),
        bf.BayesianDiscriminantAnalysis(),
        bf.BayesianDiscriminantAnalysis(covariance="shared"),
        bf.BayesianDiscriminantAnalysis(covariance="diagonal"),
        bf.ShrinkageRegression(prior="laplace", method="variational"),
    ]
)
def test_checks(estimator, check):
    assert check(estimator) is None


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks(
    [
        bf.BayesianLogisticRegression(method="mcmc", random_state=0),
        bf.BayesianRidge(
            method="mcmc", prior_hyperprior=(1, 1), noise_hyperprior=(1, 1), random_state=0
        ),
        bf.ShrinkageRegression(random_state=0),
        bf.SpikeSlabRegression(random_state=0),
        bf.RelevanceVectorRegressor(),
        bf.RelevanceVectorClassifier(),
    ],
)
def test_checks_of_sampled_and_kernel_fits(estimator, check):
    assert check(estimator) is None
