"""Copies of rows that the columns can fit, which would pass for a lack of noise."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_less

import bayesfast as bf
from bayesfast import reference
from tests.estimators import each_kind
from tests.hard_inputs.answers import answers, assert_same_answers, few_effects, tolerance
from tests.support import assert_same_regression

SUMMARISED = each_kind(lambda kind: kind.name in ("linear", "ridge", "ard", "lasso-variational"))
CLOSED_FORM = each_kind(lambda kind: kind.name in ("linear", "ridge"))


@SUMMARISED
@pytest.mark.parametrize("shape", [(10, 50), (30, 140), (21, 20), (3, 2)], ids=str)
@pytest.mark.parametrize("copies", [2, 50])
def test_copies_of_every_row_change_nothing(kind, shape, copies):
    (X, y), rows = few_effects(shape[0] + 10, shape[1], effects=1), np.arange(shape[0])
    expected = answers(kind.make().fit(X[rows], y[rows]), X)
    for picked, weights in [(rows.repeat(copies), None), (rows, np.full(len(rows), copies))]:
        found = answers(kind.make().fit(X[picked], y[picked], weights), X)
        assert_same_answers(kind, found, expected, tolerance(kind))


@CLOSED_FORM
@pytest.mark.parametrize("columns", [50, 140])
@pytest.mark.parametrize("size", [1, 7, 200])
def test_copies_are_known_across_batches_forms_and_pickles(kind, columns, size):
    X, y = few_effects(20, columns, effects=1)
    batches = np.split(np.arange(400) % 10, range(size, 400, size))
    forms = [np.asarray, scipy.sparse.csr_array, np.asfortranarray]
    parts = [(forms[index % 3](X[rows]), y[rows]) for index, rows in enumerate(batches)]
    stream = kind.make()
    for part in parts:
        stream = pickle.loads(pickle.dumps(stream.partial_fit(*part)))
    merged = kind.make().fit_statistics(sum(bf.SufficientStatistics.from_data(*p) for p in parts))
    expected = answers(kind.make().fit(X[:10], y[:10]), X)
    for model in (stream, merged):
        assert_same_answers(kind, answers(model, X), expected, tolerance(kind))


@CLOSED_FORM
def test_copies_are_known_across_batches_that_hold_different_levels(kind):
    X, y = few_effects(12, 30, effects=1)
    frame = pd.DataFrame(X).add_prefix("x").assign(site=list("aaaabbbbcccc"))
    picks = [np.tile(np.arange(first, first + 8), 20) for first in (0, 4)]
    model = kind.make().fit_batches([(frame.iloc[rows], y[rows]) for rows in picks])
    model.partial_fit(frame, y)
    expected = kind.make().fit(frame, y, np.bincount(np.concatenate(picks)) + 1)
    assert_same_answers(kind, answers(model, frame), answers(expected, frame), tolerance(kind))
    assert np.ptp(answers(model, frame), axis=1).min() > 0.1


@pytest.mark.parametrize("rows", [22, 30, 40])
def test_weights_count_in_full_once_a_residual_is_left_as_in_least_squares(rows):
    X, y = few_effects(rows, 20, effects=1)
    weights = 1 + np.arange(rows) % 4
    posterior = bf.BayesianLinearRegression().fit(X, y, weights).posterior_
    expected = sm.OLS(y.repeat(weights), sm.add_constant(X.repeat(weights, axis=0))).fit()
    assert_allclose(posterior.interval(), expected.conf_int(), rtol=1e-8)


def test_weights_count_in_full_where_twins_differ():
    X, y = few_effects(40, 20, effects=1)
    model = bf.BayesianLinearRegression().fit(X[np.arange(40) % 21], y, np.full(40, 3))
    assert model.posterior_.df == 120 - 21


@SUMMARISED
@pytest.mark.parametrize("design", ["dummy", "factor", "three values", "twins"])
def test_an_exact_y_on_rows_that_repeat_by_nature_has_no_noise(kind, design):
    index, X = np.arange(300), few_effects(300, 3, effects=0)[0]
    X = {
        "dummy": index[:, None] % 2,
        "factor": np.eye(6)[index % 6],
        "three values": index[:, None] % 3,
        "twins": np.tile(X, 20),
    }[design]
    model = kind.make().fit(X, 2.0 * X[:, 0])
    assert_array_less(np.abs(model.predict_interval(X) - 2.0 * X[:, :1]), 1e-6)


def test_ordinary_statistics_hold_no_rows():
    X, y = few_effects(1_000, 10, effects=1)
    sizes = [
        len(pickle.dumps(bf.SufficientStatistics.from_data(rows, target)))
        for rows, target in [(X, y), (X[:20], y[:20]), (X[np.arange(1_000) % 3], y > 0)]
    ]
    assert_allclose(sizes, sizes[0], atol=8)


@settings(max_examples=40)
@given(st.integers(2, 14), st.integers(1, 8), st.booleans(), st.booleans(), st.integers(0, 99))
def test_discounts_equal_the_reference(rows, columns, indicators, intercept, seed):
    X, y = few_effects(rows, columns, effects=1, seed=seed)
    picked = np.append([0, 1], np.random.default_rng(seed).integers(rows, size=3 * rows))
    data = (1.0 * (X > 0) if indicators else X)[picked], y[picked]
    model, expected = (
        of.BayesianLinearRegression(fit_intercept=intercept).fit(*data) for of in (bf, reference)
    )
    assert model.posterior_.df == pytest.approx(expected.posterior_.df)
    if not indicators:
        assert_same_regression(model, expected, X, y, 1e-6)
