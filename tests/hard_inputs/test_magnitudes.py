"""Columns and targets in very large or very small units, or far from zero."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bayesfast as bf
from bayesfast import reference
from tests import support
from tests.hard_inputs.answers import (
    answers,
    assert_same_answers,
    each_tall_kind,
    few_effects,
    is_unitless_regressor,
    tolerance,
)


def two_effects():
    z = np.random.default_rng(0).normal(size=(40, 3))
    return z[:, :2], z @ [3, -2, 0.1]


@each_tall_kind(is_unitless_regressor)
@pytest.mark.parametrize("factor", [1e6, 1e-6, 1e80, 1e-80])
def test_coefficients_and_widths_follow_the_units_of_y(kind, factor):
    X, y = two_effects()
    plain, scaled = kind.make().fit(X, y), kind.make().fit(X, factor * (y + 100))
    error = 1e-7 if kind.offers("partial_fit") else 1e-4
    ends = scaled.posterior_.interval()[1:] / factor, plain.posterior_.interval()[1:]
    assert_allclose(*ends, atol=error, rtol=error)
    assert_allclose(
        scaled.predict_interval(X) / factor - 100, plain.predict_interval(X), atol=error
    )


@each_tall_kind()
@pytest.mark.parametrize(("factor", "origin"), [(1e3, 0), (1e80, 0), (1e6, 1.7e9), (6e4, 1.7e12)])
def test_a_column_in_other_units_or_as_a_timestamp(kind, factor, origin):
    X, y = kind.data(60, 2)
    moved = [origin, 0] + [factor, 1] * X
    found, expected = (answers(kind.make().fit(rows, y), rows) for rows in (moved, X))
    # A seed gives the same draws, too.
    assert_same_answers(kind, found, expected, min(tolerance(kind), 1e-4))


@pytest.mark.parametrize("columns", [6, 200])
def test_relevance_determination_keeps_the_same_columns_in_any_units(columns):
    X, y = few_effects(40, columns, effects=2)
    moved = (X + 5) * np.geomspace(1e3, 1e-3, columns)
    assert_array_equal(*(bf.ARDRegression().fit(rows, y).get_support() for rows in (X, moved)))


@each_tall_kind(is_unitless_regressor)
def test_ten_timestamps_a_minute_apart(kind):
    steps = np.arange(10.0)[:, None]
    y = 5 + 2 * steps[:, 0] + 0.01 * np.random.default_rng(0).normal(size=10)
    stamps = 1.7e12 + 60_000 * steps
    model, plain = kind.make().fit(stamps, y), kind.make().fit(steps, y)
    assert_same_answers(kind, answers(model, stamps), answers(plain, steps), tolerance(kind))
    if kind.has_coefficients:
        assert abs(60_000 * model.coef_[0] - 2) < 0.01


@pytest.mark.parametrize("units", [1e2, 1e4, 3e4, 1e5])
@pytest.mark.parametrize("is_linear", [True, False], ids=["ridge", "laplace"])
def test_wide_data_keep_the_sd_of_a_column_in_large_units(is_linear, units):
    if is_linear:
        arguments = support.UNIT_PRECISIONS
        model, expected = bf.BayesianRidge(**arguments), reference.BayesianRidge(**arguments)
    else:
        model = support.Laplace(prior_precision=1)
        expected = reference.BayesianLogisticRegression(prior_precision=1)
    X, y = support.data_for(model, 20, 140)
    X[:, 0] *= units
    stds = model.fit(X, y).posterior_.std, expected.fit(X, y).posterior_.std
    assert_allclose(*stds, rtol=support.NEWTON_ERROR)
