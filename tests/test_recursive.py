"""The classifiers' partial_fit."""

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split

import bayesfast as bf
from bayesfast import reference
from tests import strategies as make
from tests import support
from tests.support import NEWTON_ERROR, Laplace, classification, outputs, several_classes

NAMES = "BayesianLogisticRegression", "BayesianProbitRegression"
SHAPES = st.sampled_from([(33, 1), (65, 4), (129, 9), (40, 33), (600, 65), (40, 200)])


def stream(model, X, y, cuts, weights=None, offset=None):
    for rows in np.split(np.arange(len(y)), cuts):
        extras = (None if values is None else values[rows] for values in (weights, offset))
        model.partial_fit(X[rows], y[rows], np.unique(y), *extras)
    return model


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=settings().max_examples // 2)
@given(make.problems(SHAPES, binary=True), st.sets(st.integers(14, 32), max_size=4), st.data())
def test_any_split_equals_the_reference(name, problem, cuts, data):
    arguments = data.draw(make.logistic_arguments(problem)) | {"method": "laplace"}
    offset = problem.rng.normal(size=len(problem.y))
    model, expected = (
        stream(
            getattr(of, name)(**arguments), *problem.data[:2], sorted(cuts), problem.weights, offset
        )
        for of in (bf, reference)
    )
    error = 5 * NEWTON_ERROR + support.rounding_error(expected.posterior_)
    support.assert_same_classification(model, expected, *problem.new, error, offset=problem.new[1])
    assert_allclose(model.prior_precision_, expected.prior_precision_, rtol=1e-10)


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_several_classes_equal_the_reference(fit_intercept):
    X, y = several_classes(90, 3, 4)
    model, expected = (
        stream(build(fit_intercept=fit_intercept, prior_mean=0.2), 5 + X, y, [12, 13, 50])
        for build in (Laplace, reference.BayesianLogisticRegression)
    )
    support.assert_same_posterior(model.posterior_, expected.posterior_, NEWTON_ERROR)
    support.assert_same_evidence(model, expected, NEWTON_ERROR)


def test_a_sparse_first_batch_centres_the_intercepts_prior_as_a_dense_one_does():
    X, y = classification(60, 40)
    X = X * (X > 1.5)
    model = Laplace(prior_mean=2.0).partial_fit(scipy.sparse.csr_array(X), y, [0, 1])
    expected = reference.BayesianLogisticRegression(prior_mean=2.0).partial_fit(X, y, [0, 1])
    support.assert_same_classification(model, expected, X, y, NEWTON_ERROR)


def test_variational_updates_equal_the_reference():
    X, y = classification(60, 3)
    model, expected = (
        stream(of.BayesianLogisticRegression(method="variational", tol=1e-7), X, y, [20, 21, 40])
        for of in (bf, reference)
    )
    support.assert_same_classification(model, expected, X, y, NEWTON_ERROR)


@pytest.mark.parametrize("shape", [(80, 3, 2), (80, 3, 3), (40, 140, 2)], ids=str)
def test_rows_can_follow_a_fit(shape):
    X, y = several_classes(*shape)
    model, expected = (
        build().fit(X[:30], y[:30]).partial_fit(X[30:], y[30:])
        for build in (Laplace, reference.BayesianLogisticRegression)
    )
    support.assert_same_posterior(model.posterior_, expected.posterior_, NEWTON_ERROR)


@pytest.mark.parametrize("classes", [2, 3])
def test_single_rows_come_near_the_whole_fit(classes):
    X, y = several_classes(1_500, 3, classes)
    streamed = stream(bf.BayesianLogisticRegression(), X, y, range(100, 1_500)).posterior_
    whole = bf.BayesianLogisticRegression().fit(X, y).posterior_
    support.assert_within(streamed.mean, whole.mean, 0.5 * whole.std)
    assert_allclose(streamed.std, whole.std, rtol=0.1)


def test_a_default_stream_keeps_good_probabilities_near_separation():
    X, X_new, y, y_new = train_test_split(*datasets.load_wine(return_X_y=True), random_state=0)
    whole = bf.BayesianLogisticRegression().fit(X, y)
    default, laplace = (
        stream(build(), X, y, range(30, len(y)))
        for build in (bf.BayesianLogisticRegression, Laplace)
    )
    losses = [log_loss(y_new, model.predict_proba(X_new)) for model in (default, whole, laplace)]
    assert losses[0] < losses[1] + 0.03 < losses[2]


def test_the_first_batch_may_hold_one_class():
    X, _ = classification(20)
    model = bf.BayesianProbitRegression().partial_fit(X, ["b"] * 20, ["a", "b"])
    assert_array_equal(model.classes_, ["a", "b"])
    assert model.predict_proba(X)[:, 1].min() > 0.5


@pytest.mark.parametrize(
    ("arguments", "rows", "classes", "message"),
    [
        ({}, 3, [0, 1], "explicit prior"),
        ({}, 30, None, "classes"),
        ({"prior_precision": 0}, 30, [0, 1], "proper prior"),
        ({"prior_precision": "evidence"}, 30, [0, 1], "fit_batches"),
    ],
)
def test_a_stream_that_cannot_start_says_why(arguments, rows, classes, message):
    with pytest.raises(ValueError, match=message):
        bf.BayesianLogisticRegression(**arguments).partial_fit(*classification(rows), classes)


def test_it_is_not_offered_under_mcmc():
    assert not hasattr(bf.BayesianLogisticRegression(method="mcmc"), "partial_fit")


@pytest.mark.parametrize("fault", ["NaN", "infinity", "label", "offset"])
def test_a_bad_batch_leaves_the_model_as_it_was(fault):
    X, y = classification(40)
    model = bf.BayesianLogisticRegression().partial_fit(X, y, [0, 1])
    before, rows, labels, offset = outputs(model, X), X[:3].copy(), y[:3].copy(), None
    if fault == "label":
        labels[1] = 7
    elif fault == "offset":
        offset = [0, np.nan, 0]
    else:
        rows[1, 2] = float(fault)
    with pytest.raises(ValueError, match="7" if fault == "label" else f"{fault}.*row 1"):
        model.partial_fit(rows, labels, offset=offset)
    assert_array_equal(outputs(model, X), before)
