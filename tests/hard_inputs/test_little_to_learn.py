"""Few rows, no signal, no noise, and evidence that points the wrong way."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_less

import bayesfast as bf
from tests.estimators import each_kind
from tests.hard_inputs.answers import (
    SHORT_RUNS,
    each_tall_kind,
    few_effects,
    is_discriminant,
    is_regressor,
    is_unitless_regressor,
)
from tests.support import assert_within, regression, with_ones

EXACT = pytest.mark.parametrize(("level", "slope"), [(7, 0), (7e-9, 0), (0, 2), (0, 0)])
UPDATES = pytest.mark.parametrize("method", ["mackay", "em"])


def test_few_rows_give_the_student_t_interval():
    model = bf.BayesianLinearRegression().fit(np.arange(-2, 3)[:, None], [-3, -4, 0, 4, 3])
    assert_allclose(model.predict_interval([[0]]), [[-6.364893, 6.364893]], atol=1e-6)


@SHORT_RUNS
@each_kind(is_regressor)
@pytest.mark.parametrize("rows", [2, 3, 4, 5])
def test_as_few_rows_as_parameters_give_finite_intervals(kind, rows):
    X, y = regression(rows, 3)
    model = kind.make().fit(X, y)
    ends = model.predict_interval(X + 1)
    assert np.isfinite([*ends, *model.posterior_.interval()]).all()
    assert_array_less(1e-3 * y.std(), ends[:, 1] - ends[:, 0])
    assert not np.isnan(model.posterior_.cov).any()


@UPDATES
def test_the_highest_of_several_evidence_maxima_is_found(method):
    time = np.linspace(0, 1, 20)
    X, model = np.vander(time, 3), bf.BayesianRidge(fit_intercept=False, standardize=False)
    for noise in np.random.default_rng(0).normal(size=(20, 20)):
        y = 40 * (time - 0.5) ** 2 - 3.5 + 0.2 * noise
        assert model.set_params(method=method).fit(X, y).score(X, y) > 0.99


@each_kind(
    lambda kind: (
        is_regressor(kind) and kind.name not in ("ard", "spike-slab") and kind.has_coefficients
    )
)
def test_no_signal_leaves_some_uncertainty(kind):
    for draws in np.random.default_rng(0).normal(size=(3 if kind.is_sampled else 20, 200, 11)):
        X, y = draws[:, 1:], draws[:, 0]
        assert_array_less(
            sm.OLS(y, with_ones(X)).fit().bse / 10, kind.make().fit(X, y).posterior_.std
        )


def assert_fitted_exactly(model, X, y, error):
    size = np.abs(y).max() or 1.0
    mean, std = model.predict(X, return_std=True)
    assert_within(mean, y, error * size)
    assert np.all((std > 0) & (std < min(10 * error, 1e-3) * size))
    assert_within(model.predict_interval(X), np.column_stack([y, y]), 20 * error * size)
    assert np.isfinite(model.posterior_.cov).all()
    assert np.isfinite(model.log_predictive_density(X, y)).all()


@each_tall_kind(lambda kind: is_unitless_regressor(kind) and not kind.is_kernel)
@EXACT
def test_constant_or_exactly_fitted_y(kind, level, slope):
    X, _ = regression()
    y = level + slope * X[:, 0]
    if kind.offers("partial_fit"):
        assert_fitted_exactly(kind.make().partial_fit(X, y), X, y, 1e-13)
    error = 1e-13 if kind.offers("partial_fit") else 1e-11 if kind.takes("min_gain") else 1e-12
    assert_fitted_exactly(kind.make().fit(X, y), X, y, error)


@EXACT
@pytest.mark.parametrize("intercept", [True, False])
def test_constant_or_exactly_fitted_y_among_many_columns(level, slope, intercept):
    X = np.column_stack([np.random.default_rng(0).normal(size=(30, 199)), np.ones(30)])
    y = level + slope * X[:, 0]
    assert_fitted_exactly(bf.ARDRegression(fit_intercept=intercept).fit(X, y), X, y, 1e-11)


@EXACT
@pytest.mark.parametrize(("kernel", "error"), [("linear", 1e-11), ("rbf", 1e-3)])
def test_constant_or_exactly_fitted_y_by_kernels(level, slope, kernel, error):
    X = np.linspace(-1, 2, 30)[:, None]
    y = level + slope * X[:, 0]
    assert_fitted_exactly(bf.RelevanceVectorRegressor(kernel=kernel).fit(X, y), X, y, error)


@each_kind(is_unitless_regressor)
def test_nothing_relevant_leaves_the_intercept(kind):
    X, y = np.arange(12.0)[:, None], 3 + 0.1 * (-1) ** np.arange(12)
    model = kind.make().fit(X, y)
    mean, std = model.predict(X, return_std=True)
    assert_allclose(mean, 3, atol=0.03)
    assert_allclose(std, 0.12, atol=0.025)
    assert "nan" not in str(model.posterior_.summary())
    if kind.takes("min_gain"):
        assert not model.coef_.any()
        assert not model.posterior_.sample(5, 0)[:, 1:].any()
        assert kind.is_kernel or "pruned" in str(model.posterior_.summary())
        assert_allclose([mean, std], [[3] * 12, [0.1087] * 12], rtol=1e-3)


@each_kind(lambda kind: not (is_discriminant(kind) or kind.is_sampled))
@pytest.mark.parametrize("columns", [3, 140])
def test_only_constant_columns_leave_the_prior_mean(kind, columns):
    X, y = kind.data(20, columns)
    assert_allclose(kind.make().fit(np.ones_like(X), y).coef_, 0, atol=1e-12)


def test_a_column_that_is_never_included_raises_no_alarm():
    model = bf.SpikeSlabRegression(inclusion_prior=1e-9, random_state=0)
    posterior = model.fit(*few_effects(100, 4, effects=1)).posterior_
    assert model.inclusion_probability_.tolist() == [1, 0, 0, 0]
    assert np.isfinite([posterior.r_hat, posterior.ess_bulk, posterior.mcse]).all()


def test_a_kernel_classifier_with_nothing_relevant_gives_the_base_rate():
    X, signs = np.arange(12.0)[:, None], (-1) ** np.arange(12)
    model = bf.RelevanceVectorClassifier().fit(X, signs)
    assert model.relevance_vectors_.shape == (0, 1)
    assert_allclose(model.predict_proba(X), 0.5)
