"""Rows that arrive one at a time or in batches, in an unlucky order or with a bad one."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bayesfast as bf
from tests.estimators import each_kind
from tests.hard_inputs.answers import answers, assert_same_answers, tolerance
from tests.support import UNIT_PRECISIONS


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (1, 2, 0)])
@pytest.mark.parametrize("cuts", [[], [1], [2], [1, 2]])
def test_row_by_row_in_any_order(order, cuts):
    X, y = np.array([[1.0], [2], [3]]), np.array([1.0, 3, 2])
    model = bf.BayesianRidge(**UNIT_PRECISIONS)
    for batch in np.split(np.array(order), cuts):
        model.partial_fit(X[batch], y[batch])
    assert_allclose([model.coef_[0], model.posterior_.cov[0, 0]], [13 / 15, 1 / 15], rtol=1e-14)


@pytest.mark.parametrize("looks", [False, True])
def test_ill_conditioned_stream(looks):
    model = bf.BayesianRidge(**UNIT_PRECISIONS)
    for k in range(200):
        row = np.array([[1, 1.7e9 + 60 * k, 1.7e9 + 60 * k + 30 + k % 7]])
        model.partial_fit(row, [2 + k % 7])
        assert not looks or np.isfinite(model.predict(row, return_std=True)).all()
    assert_allclose(model.predict(row, return_std=True), [[4.99983], [1.00250]], atol=1e-5)


def test_forgetting_never_fades_the_prior():
    model = bf.BayesianRidge(forgetting=0.9, **UNIT_PRECISIONS)
    for _ in range(500):
        model.partial_fit([[1.0, 1.0]], [2.0])
    assert_allclose(model.coef_, 20 / 21, rtol=1e-12)
    assert_allclose(model.predict([[1, -1]], return_std=True)[1], np.sqrt(3), rtol=1e-12)


@each_kind(lambda kind: kind.offers("partial_fit"))
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_bad_row_is_named_and_changes_nothing(kind, value):
    X, y = kind.data(60)
    model = kind.make().fit(X[:50], y[:50])
    before = answers(model, X[:5]).tobytes(), pickle.dumps(model)
    X[57, 2] = value
    with pytest.raises(ValueError, match=r"row 7\b"):
        model.partial_fit(X[50:], y[50:])
    assert (answers(model, X[:5]).tobytes(), pickle.dumps(model)) == before


@each_kind(lambda kind: kind.offers("fit_batches"))
def test_batches_sorted_by_their_target_equal_the_fit_in_memory(kind):
    X, y = kind.data(200)
    batches = [(X[rows], y[rows]) for rows in np.array_split(np.argsort(y), 8)]
    found, expected = kind.make().fit_batches(batches), kind.make().fit(X, y)
    assert_same_answers(kind, answers(found, X[:20]), answers(expected, X[:20]), tolerance(kind))
