"""Short runs of the coverage study, where choosing a prior from the data once left too little."""

from functools import partial

import numpy as np
import pytest

import bayesfast as bf
from benches.studies import coverage

TRIALS = {
    "least squares": partial(coverage.linear, bf.BayesianLinearRegression, None, 20, 60),
    "ridge": partial(coverage.linear, bf.BayesianRidge, None, 20, 60),
    "ard": partial(coverage.linear, bf.ARDRegression, 3, 20, 60),
    "vectors": partial(coverage.kernel_regression, 60, 2),
}


@pytest.mark.parametrize("name", TRIALS)
def test_intervals_for_coefficients_means_and_new_rows_hold_the_truth(name):
    rng = np.random.default_rng(0)
    assert np.nanmin(np.mean([TRIALS[name](rng) for _ in range(300)], axis=0)) >= 0.85
