"""A model comes back from a pickle bit for bit, and so does what it does next."""

import copy
import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

import bayesfast as bf
from tests.support import ESTIMATORS, UNIT_PRECISIONS, data_for, outputs, regression

SAMPLED = partial(bf.BayesianLogisticRegression, method="mcmc", random_state=0)


def restored(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("shape", [(60, 3), (20, 140)], ids=["tall", "wide"])
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array], ids=["dense", "sparse"])
def test_fitted_models_and_posteriors(estimator, shape, form):
    model = estimator()
    X, y = data_for(model, *shape)
    model.fit(form(X * (X > 1)), y)
    assert_array_equal(outputs(restored(model), X), outputs(model, X))
    assert_array_equal(restored(model.posterior_).sample(4, 0), model.posterior_.sample(4, 0))


@pytest.mark.parametrize("estimator", [*ESTIMATORS, pytest.param(SAMPLED, id="sampled")])
def test_names_and_levels_are_kept(estimator):
    model = estimator()
    X, y = data_for(model)
    frame = pd.DataFrame({"age": X[:, 0], "side": np.where(X[:, 1] > 0, "left", "right")})
    twin = restored(model.fit(frame, y))
    assert str(twin.posterior_.summary()) == str(model.posterior_.summary())
    assert_array_equal(outputs(twin, frame[["side", "age"]]), outputs(model, frame))


@pytest.mark.parametrize("duplicate", [restored, copy.deepcopy, copy.copy])
@pytest.mark.parametrize("columns", [5, 140])
@pytest.mark.parametrize(
    ("estimator", "arguments"),
    [
        (bf.BayesianLinearRegression, {}),
        (bf.BayesianLinearRegression, {"prior_strength": 2.0}),
        (bf.BayesianRidge, {"forgetting": 0.97}),
        (bf.BayesianRidge, UNIT_PRECISIONS),
    ],
)
def test_a_stream_resumes_bit_for_bit(estimator, arguments, columns, duplicate):
    X, y = regression(40, columns)
    model = estimator(**arguments).fit(X[:20], y[:20])
    for start, end in [(20, 21), (21, 22), (22, 35), (35, 36)]:
        twin = duplicate(model)
        results = [outputs(fit.partial_fit(X[start:end], y[start:end]), X) for fit in (model, twin)]
        assert_array_equal(*results)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_fit_keeps_no_view_of_the_data(estimator):
    model = estimator()
    X, y = data_for(model, 20, 140)
    expected, rows = outputs(estimator().fit(X, y), X), X.copy()
    model.fit(rows, y)
    rows[:], y[:] = 0, 0
    assert_array_equal(outputs(model, X), expected)
