"""The estimators keep scikit-learn's contract."""

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import bayesfast as bf

WEIGHT_CHECKS = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]


@parametrize_with_checks(
    [
        bf.BayesianLinearRegression(),
        bf.BayesianRidge(),
        bf.BayesianRidge(method="em"),
        bf.BayesianLogisticRegression(),
        bf.BayesianLogisticRegression(method="laplace"),
    ]
)
def test_checks(estimator, check):
    assert check(estimator) is None


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks(
    [bf.BayesianLogisticRegression(method="mcmc", random_state=0)],
    expected_failed_checks=lambda _: dict.fromkeys(WEIGHT_CHECKS, "equal only in distribution"),
)
def test_checks_of_sampled_fits(estimator, check):
    assert check(estimator) is None
