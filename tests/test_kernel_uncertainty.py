"""What the radial relevance vector machines say where training rows are scarce."""

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import logit

import bayesfast as bf
from bayesfast import reference
from benches.studies import relevance_accuracy as study
from tests.support import assert_within, labels

NEW = np.array([[-4.0], [-0.5], [0.0], [0.1], [4.0], [8.0], [8.2], [50.0]])


def two_sides(rng):
    X = rng.uniform(2, 6, (200, 1)) * rng.choice([-1, 1], (200, 1))
    return X, 3 * np.sin(X[:, 0])


@pytest.fixture(scope="module")
def regressor():
    X, signal = two_sides(rng := np.random.default_rng(0))
    return bf.RelevanceVectorRegressor(gamma=0.5).fit(X, rng.normal(signal, 0.2))


@pytest.fixture(scope="module")
def classifier():
    X, signal = two_sides(rng := np.random.default_rng(0))
    return bf.RelevanceVectorClassifier(gamma=0.5).fit(X, labels(signal, rng))


def test_a_regressor_is_sure_only_among_its_rows(regressor):
    std = regressor.predict(NEW, return_std=True)[1]
    assert_allclose(std[[0, 4]], 0.2, rtol=0.15)
    assert np.all(std[[1, 2, 3, 5, 6, 7]] > 1)


def test_a_classifier_is_sure_only_among_its_rows(classifier):
    widths = np.ptp(classifier.predict_interval(NEW), axis=1)
    assert np.all(widths[[0, 4]] < 0.5)
    assert np.all(widths[[2, 5, 7]] > 0.8)


@pytest.mark.parametrize("place", study.PLACES)
def test_intervals_cover_a_process_where_rows_are_scarce(place):
    assert np.all(study.coverage_of_process(place, repetitions=25) >= 0.85)


def test_intervals_far_away_allow_for_an_intercept_that_has_strayed():
    ours, with_the_targets_sd = study.coverage_far_away(repetitions=25)
    assert with_the_targets_sd < 0.9 < 0.95 < ours


@pytest.mark.parametrize("reach", [10, 1000])
def test_a_flat_stretch_of_rows_is_no_gap(reach):
    """No vector is kept there, and the longer stretch needs more anchors than there are."""
    rng = np.random.default_rng(0)
    X = np.append(rng.uniform(-reach, reach, 500), rng.normal(size=30))[:, None]
    y = rng.normal(5 * np.exp(-(X[:, 0] ** 2)), 0.02)
    model = bf.RelevanceVectorRegressor(gamma=1.0).fit(X, y)
    assert np.quantile(model.predict(X, return_std=True)[1], 0.85) < 0.03


def test_a_regressors_predictions_are_of_one_distribution(regressor):
    (mean, std), cov = regressor.predict(NEW, True), regressor.predict(NEW, return_cov=True)[1]
    normal, y = stats.norm(mean, std), np.arange(len(NEW))
    assert_allclose(regressor.predict(NEW), mean)
    assert_allclose(np.diag(cov), std**2)
    assert_allclose(regressor.predict_interval(NEW, 0.8).T, normal.interval(0.8))
    assert_allclose(regressor.log_predictive_density(NEW, y), normal.logpdf(y))
    assert cov[2, 3] > 0.9 * std[2] * std[3]
    draws = regressor.sample_y(NEW, 40_000, random_state=0)
    assert_within(draws.mean(axis=1), mean, 0.02 * std)
    assert_within(np.cov(draws), cov, 0.03 * np.outer(std, std))


def test_draws_keep_their_variance_at_more_rows_than_are_factored(regressor):
    rows = np.linspace(10, 2000, 600)[:, None]
    draws, std = regressor.sample_y(rows, 1000, random_state=0), regressor.predict(rows, True)[1]
    assert_allclose(draws.std(axis=1), std, rtol=0.1)


def test_draws_keep_their_variance_where_distances_have_lost_their_digits():
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(2, 200, 9))
    model = bf.RelevanceVectorRegressor().fit(X, rng.normal(3 * np.sin(2 * X[:, 0]), 0.1))
    new[:, 1] = 99_999_999
    draws, std = model.sample_y(new, 2000, random_state=0), model.predict(new, True)[1]
    assert_allclose(draws.std(axis=1), std, rtol=0.1)


def test_a_classifiers_predictions_are_of_one_distribution(classifier):
    chances = classifier.predict_proba(NEW)[:, 1]
    assert_allclose(classifier.decision_function(NEW), logit(chances))
    assert_allclose(classifier.log_predictive_density(NEW, [1] * len(NEW)), np.log(chances))
    assert_within(classifier.sample_y(NEW, 40_000, random_state=0).mean(axis=1), chances, 0.01)
    for approximation in ("probit", "monte_carlo"):
        assert_within(classifier.predict_proba(NEW, approximation)[:, 1], chances, 0.02)


@pytest.mark.parametrize("machine", [bf.RelevanceVectorRegressor, bf.RelevanceVectorClassifier])
def test_no_rows_give_no_predictions(machine):
    X, signal = two_sides(np.random.default_rng(0))
    model = machine().fit(X, signal > 0)
    assert model.predict_interval(X[:0]).shape == model.sample_y(X[:0], 2).shape == (0, 2)


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
@pytest.mark.parametrize("usual", [0.0, 7.0])
def test_a_rare_value_leaves_a_row_within_reach(form, usual):
    """Standardised, each rare value would put its row twelve sds from all but one other."""
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=300), usual + np.eye(300, 20) - np.eye(300, 20, -20)])
    signal = np.sin(2 * X[:, 0])
    model = bf.RelevanceVectorRegressor().fit(form(X), rng.normal(signal, 0.1))
    values = reference.kernel_matrix(X, X)[:, model.relevance_]
    assert_allclose(model.predict(X), model.intercept_ + values @ model.coef_, atol=1e-6)
    assert np.std(model.predict(X[:40]) - signal[:40]) < 0.2
