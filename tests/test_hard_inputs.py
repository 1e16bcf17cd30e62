"""Inputs on which regression libraries commonly fail, with their right answers."""

import numpy as np
import pytest
import scipy.sparse
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_less
from sklearn.base import clone, is_classifier

import bayesfast as bf
from bayesfast import reference
from tests import support
from tests.support import ESTIMATORS, NEWTON_ERROR, REGRESSORS, data_for, regression


def test_few_rows_give_the_student_t_interval():
    model = bf.BayesianLinearRegression().fit(np.arange(-2, 3)[:, None], [-3, -4, 0, 4, 3])
    assert_allclose(model.predict_interval([[0]]), [[-6.364893, 6.364893]], atol=1e-6)


@pytest.mark.parametrize("estimator", REGRESSORS)
@pytest.mark.parametrize("rows", [2, 3, 4, 5])
def test_as_few_rows_as_parameters_give_finite_intervals(estimator, rows):
    X, y = regression(rows, 3)
    model = estimator().fit(X, y)
    for ends in (model.posterior_.interval(), model.predict_interval(X + 1)):
        assert np.isfinite(ends).all()
        assert_array_less(ends[:, 0], ends[:, 1])
    assert not np.isnan(model.posterior_.cov).any()


@pytest.mark.parametrize("estimator", REGRESSORS)
@pytest.mark.parametrize("factor", [1e6, 1e-6, 1e80, 1e-80])
@pytest.mark.parametrize("columns", [2, 140])
def test_units_and_origin_of_y(estimator, factor, columns):
    X, y = regression(40, columns)
    plain, scaled = estimator().fit(X, y), estimator().fit(X, factor * (y + 100))
    ends = scaled.posterior_.interval()[1:] / factor, plain.posterior_.interval()[1:]
    assert_allclose(*ends, atol=1e-7)
    assert_allclose(scaled.predict_interval(X) / factor - 100, plain.predict_interval(X), atol=1e-7)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize(("factor", "origin"), [(1e3, 0), (-1e-80, 0), (1e80, 0), (1, 1e6)])
@pytest.mark.parametrize("columns", [2, 140])
def test_units_and_origin_of_a_column(estimator, factor, origin, columns):
    model = estimator()
    X, y = data_for(model, 50, columns)
    moved = np.column_stack([origin + factor * X[:, 0], X[:, 1:]])
    ends = [clone(model).fit(rows[:40], y[:40]).predict_interval(rows) for rows in (X, moved)]
    assert_allclose(*ends, atol=1e-6)


@pytest.mark.parametrize("estimator", REGRESSORS)
def test_timestamps(estimator):
    steps = np.arange(10.0)[:, None]
    y = 5 + 2 * steps[:, 0] + 0.01 * np.random.default_rng(0).normal(size=10)
    model, plain = estimator().fit(1.7e12 + 60_000 * steps, y), estimator().fit(steps, y)
    assert abs(60_000 * model.coef_[0] - 2) < 0.01
    assert_allclose(60_000 * model.posterior_.interval()[1], plain.posterior_.interval()[1])
    assert_allclose(model.predict_interval(1.7e12 + 60_000 * steps), plain.predict_interval(steps))


@pytest.mark.parametrize("method", ["mackay", "em"])
def test_several_evidence_maxima(method):
    time = np.linspace(0, 1, 20)
    X, model = np.vander(time, 3), bf.BayesianRidge(fit_intercept=False, standardize=False)
    for noise in np.random.default_rng(0).normal(size=(20, 20)):
        y = 40 * (time - 0.5) ** 2 - 3.5 + 0.2 * noise
        assert model.set_params(method=method).fit(X, y).score(X, y) > 0.99


@pytest.mark.parametrize("method", ["mackay", "em"])
def test_no_signal_leaves_some_uncertainty(method):
    for draws in np.random.default_rng(0).normal(size=(20, 200, 11)):
        X, y = draws[:, 1:], draws[:, 0]
        model = bf.BayesianRidge(method=method).fit(X, y)
        assert_array_less(sm.OLS(y, support.with_ones(X)).fit().bse / 10, model.posterior_.std)


def test_twin_columns():
    model = bf.BayesianRidge(**support.UNIT_PRECISIONS).fit([[1, 1], [2, 2], [3, 3]], [1, 3, 2])
    assert_allclose(model.coef_, 13 / 29, rtol=1e-14)
    assert_allclose(model.posterior_.std, np.sqrt(15 / 29), rtol=1e-14)


def with_redundant_column(kind, X):
    steps = np.arange(1.0, len(X) + 1)
    levels = np.eye(3)[np.arange(len(X)) % 3]
    columns = {
        "copy": X[:, 0],
        "sum": X[:, 0] + X[:, 1],
        "last level": levels[:, 2],
        "zero": 0 * steps,
        "rounded constant": steps * 0.1 / steps,
        "float32 copy": X[:, 0].astype(np.float32),
    }
    X = np.column_stack([X, levels[:, :2]])
    return X, np.column_stack([X, columns[kind]])


REDUNDANT = ["copy", "sum", "last level", "zero", "rounded constant"]


@pytest.mark.parametrize("kind", REDUNDANT)
@pytest.mark.parametrize("rows", [40, 30_000])
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array], ids=["dense", "sparse"])
def test_redundant_columns_change_no_least_squares_prediction(kind, rows, form):
    X, y = regression(rows)
    X, padded = with_redundant_column(kind, X)
    model, plain = (bf.BayesianLinearRegression().fit(form(part), y) for part in (padded, X))
    assert model.posterior_.df == plain.posterior_.df
    for target in ("observation", "mean"):
        expected = plain.predict_interval(X, kind=target)
        assert_allclose(model.predict_interval(form(padded), kind=target), expected, atol=1e-9)
    assert y.std() / 2 < model.posterior_.std[-1] < 100 * y.std()


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("kind", [*REDUNDANT, "float32 copy"])
def test_redundant_columns_change_other_predictions_little(estimator, kind):
    model = estimator()
    X, y = data_for(model, 1_000)
    X, padded = with_redundant_column(kind, X)
    expected = clone(model).fit(X, y).predict_interval(X)
    ends = model.fit(padded, y).predict_interval(padded)
    support.assert_within(ends, expected, 0.2 * np.ptp(expected, axis=1, keepdims=True))
    assert np.isfinite(model.posterior_.cov).all()


@pytest.mark.parametrize("estimator", REGRESSORS)
@pytest.mark.parametrize(("level", "slope"), [(7, 0), (7e-9, 0), (0, 2), (0, 0)])
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_constant_or_exactly_fitted_y(estimator, level, slope, method):
    X, _ = regression()
    y = level + slope * X[:, 0]
    model, size = getattr(estimator(), method)(X, y), np.abs(y).max() or 1.0
    mean, std = model.predict(X, return_std=True)
    assert_allclose(mean, y, atol=1e-13 * size)
    assert np.all((std > 0) & (std < 1e-12 * size))
    assert np.isfinite(model.posterior_.cov).all()
    assert np.isfinite(model.log_predictive_density(X, y)).all()


@pytest.mark.parametrize("estimator", REGRESSORS)
def test_far_more_columns_than_rows_keep_their_coverage(estimator):
    rng, covered = np.random.default_rng(0), []
    for _ in range(12):
        X = rng.normal(size=(260, 600))
        y = 3 * X[:, :5].sum(axis=1) + rng.normal(size=260)
        model = estimator().fit(X[:60], y[:60])
        low, high = model.predict_interval(X[60:]).T
        covered.append((low < y[60:]) & (y[60:] < high))
        if isinstance(model, bf.BayesianRidge):
            assert model.noise_precision_**-0.5 > 0.1
        else:
            assert model.posterior_.noise_variance.median() ** 0.5 > 0.1
    assert np.mean(covered) >= 0.85


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("shape", [(90, 4), (20, 140)], ids=["tall", "wide"])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_whole_weights_equal_repeated_rows(estimator, shape, fit_intercept):
    model = estimator(fit_intercept=fit_intercept)
    X, y = data_for(model, *shape)
    counts = np.arange(len(y)) % (4 if shape[0] > shape[1] else 2)
    X[0] = 1e9  # a row of weight zero must leave no trace, not even in the columns' scales
    repeated = clone(model).fit(X.repeat(counts, axis=0), y.repeat(counts))
    error = NEWTON_ERROR if is_classifier(model) else support.EVIDENCE_ERROR
    support.assert_same_model(model.fit(X, y, counts), repeated, X[1:], y[1:], error)


@pytest.mark.parametrize("units", [1e2, 1e4, 3e4, 1e5])
@pytest.mark.parametrize("is_linear", [True, False], ids=["ridge", "laplace"])
def test_wide_data_keep_the_sd_of_a_column_in_large_units(is_linear, units):
    if is_linear:
        arguments = support.UNIT_PRECISIONS
        model, expected = bf.BayesianRidge(**arguments), reference.BayesianRidge(**arguments)
    else:
        model = support.Laplace(prior_precision=1)
        expected = reference.BayesianLogisticRegression(prior_precision=1)
    X, y = data_for(model, 20, 140)
    X[:, 0] *= units
    stds = model.fit(X, y).posterior_.std, expected.fit(X, y).posterior_.std
    assert_allclose(*stds, rtol=NEWTON_ERROR)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("columns", [3, 140])
def test_only_constant_columns_leave_the_prior_mean(estimator, columns):
    model = estimator()
    X, y = data_for(model, 20, columns)
    assert_allclose(model.fit(np.ones_like(X), y).coef_, 0, atol=1e-12)
