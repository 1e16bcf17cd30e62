"""Short runs of the coverage study, where choosing a prior from the data once left too little."""

from functools import partial

import numpy as np
import pytest

import bayesfast as bf
from benches.studies import coverage

TRIALS = {
    "ridge": partial(coverage.linear, bf.BayesianRidge, None, 20, 60),
    "ard": partial(coverage.linear, bf.ARDRegression, 3, 20, 60),
    "vectors": partial(coverage.kernel_regression, 60, 2),
}


@pytest.mark.parametrize("name", TRIALS)
def test_intervals_for_coefficients_means_and_new_rows_hold_the_truth(name):
    rng = np.random.default_rng(0)
    assert np.nanmin(np.mean([TRIALS[name](rng) for _ in range(300)], axis=0)) >= 0.85


def least_share(estimator, shape, sd, fits):
    rng = np.random.default_rng(0)
    shares = [coverage.linear(estimator, None, *shape, rng, sd) for _ in range(fits)]
    return np.mean(shares, axis=0).min()


@pytest.mark.parametrize("shape", [(21, 20), (20, 60)], ids=str)
@pytest.mark.parametrize("sd", [0.3, 2, 10])
def test_with_no_residual_the_automatic_prior_covers_any_signal(shape, sd):
    """A half-Cauchy on the signal, and a Student-t of the mixture's covariance, cover 89%."""
    assert least_share(bf.BayesianLinearRegression, shape, sd, 1_000) >= 0.93


@pytest.mark.parametrize("sd", [2, 10, 100])
def test_a_ridge_allows_for_noise_that_few_residuals_show(sd):
    """At the evidence's maximum itself, these cover 86%, 78% and 71%."""
    assert least_share(bf.BayesianRidge, (22, 20), sd, 500) >= 0.88
