"""The Laplace fit against the plain NumPy reference."""

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning

from bayesfast import reference
from tests import strategies as make
from tests import support
from tests.support import NEWTON_ERROR, SEPARATED, SIGMAS, Laplace, classification


def check(problem, arguments, has_offset):
    offset, new_offset = (
        problem.rng.normal(1.0, 1.0, len(y)) if has_offset else None
        for y in (problem.y, problem.new[1])
    )
    expected = reference.BayesianLogisticRegression(**arguments).fit(*problem.data, offset)
    model = Laplace(**arguments).fit(*problem.data, offset)
    error = NEWTON_ERROR + support.rounding_error(expected.posterior_)
    support.assert_same_classification(model, expected, *problem.new, error, offset=new_offset)
    assert_allclose(model.prior_precision_, expected.prior_precision_, rtol=1e-10)


@given(make.problems(binary=True), st.booleans(), st.data())
def test_proper_priors(problem, has_offset, data):
    check(problem, data.draw(make.logistic_arguments(problem)), has_offset)


@given(make.problems(st.sampled_from([(255, 1), (257, 4), (513, 9)]), binary=True), st.data())
def test_flat_and_partly_flat_priors(problem, data):
    kinds = ("flat", "partly flat", "low rank")
    arguments = {"prior_precision": data.draw(make.precisions(problem, kinds))}
    check(problem, data.draw(make.common_arguments(problem)) | arguments, data.draw(st.booleans()))


@given(make.problems(make.WIDE, binary=True), st.booleans(), st.data())
def test_more_columns_than_rows(problem, has_offset, data):
    check(problem, data.draw(make.logistic_arguments(problem)), has_offset)


@pytest.mark.parametrize("prior", ["weak", 0.0])
@pytest.mark.parametrize(
    "kind",
    ["plain", "sorted", "periodic", "rare dummy", "rare events", "few weighted", "outliers"],
)
def test_tall_data_whose_subsample_may_mislead(kind, prior):
    X, y = classification(40_000, 4, intercept=-7.0 if kind == "rare events" else -1.0)
    weights, events, others = None, np.flatnonzero(y), np.flatnonzero(y == 0)
    if kind == "sorted":
        X, y = X[np.argsort(y)], np.sort(y)
    elif kind == "periodic":
        X[:, 0] = np.arange(len(y)) // 256 % 8 == 3
    elif kind == "rare dummy":
        X[:, 0] = np.isin(np.arange(len(y)), [*events[1000:1002], *others[5000:5003]])
    elif kind == "few weighted":
        weights = 1.0 * (np.arange(len(y)) > 39_700)
    elif kind == "outliers":
        X[[events[700], others[9000]], 0] = 1e4
    model = Laplace(prior_precision=prior).fit(X, y, weights)
    expected = reference.BayesianLogisticRegression(prior_precision=prior).fit(X, y, weights)
    support.assert_same_classification(model, expected, X[:300], y[:300], NEWTON_ERROR)


@pytest.mark.parametrize("kind", ["plain", "collinear", "heavy tails", "separated", "dummies"])
def test_enough_columns_that_most_steps_go_without_the_hessian(kind):
    X, y = classification(1_200, 130)
    if kind == "collinear":
        X = X[:, :3] @ X[:3] + 1e-3 * X
    elif kind == "heavy tails":
        X = np.exp(2 * X)
    elif kind == "separated":
        y = 1.0 * (X[:, 0] > 0)
    elif kind == "dummies":
        X = 1.0 * (np.linspace(0, 3, 130) < X)
    model, expected = Laplace().fit(X, y), reference.BayesianLogisticRegression().fit(X, y)
    support.assert_same_classification(model, expected, X[:99], y[:99], NEWTON_ERROR)
    assert model.n_iter_ <= 5


@pytest.mark.parametrize("units", [1e3, 1e4, 1e6, 1e9])
def test_wide_data_with_a_column_in_large_units(units):
    X, y = classification(20, 140)
    X[:, 0] *= units
    expected = reference.BayesianLogisticRegression(prior_precision=1).fit(X, y)
    model = Laplace(prior_precision=1).fit(X, y)
    support.assert_same_classification(model, expected, X, y, NEWTON_ERROR)


def test_very_wide_data_refuse_units_that_would_leave_no_digits():
    X, y = classification(10, 5_000)
    X[:, 0] *= 1e7
    with pytest.raises(ValueError, match="standardise"):
        Laplace(prior_precision=1).fit(X, y)


def test_wide_data_stored_sparse_but_nearly_full():
    X, y = classification(20, 140)
    X = np.maximum(X + 1, 0)
    model = Laplace().fit(scipy.sparse.csr_array(X), y)
    expected = reference.BayesianLogisticRegression().fit(X, y)
    support.assert_same_classification(model, expected, X, y, NEWTON_ERROR)


@pytest.mark.parametrize("method", ["laplace", "auto"])
@pytest.mark.parametrize("columns", [3, 140])
@pytest.mark.parametrize("value", [0.0, 0.1])
def test_constant_columns_leave_the_evidence_of_an_intercept(method, columns, value):
    X, y = np.full((20, columns), value), np.arange(20) % 2
    moved = Laplace(method=method, prior_mean=2.0, prior_precision=1).fit(X, y)
    learned = Laplace(method=method, prior_precision="evidence").fit(X, y)
    assert_allclose(moved.coef_, 2)
    assert_allclose(moved.posterior_.std[1:], 1)
    assert_allclose(moved.log_evidence_, learned.log_evidence_, atol=1e-4)


def test_exact_predictive_holds_at_any_variance():
    arguments = {"prior_precision": 0.16, "fit_intercept": False}
    model = Laplace(tol=1e-9, **arguments).fit(*SEPARATED)
    expected = reference.BayesianLogisticRegression(**arguments).fit(*SEPARATED)
    rows = np.tile(np.append(0.0, np.geomspace(1e-4, 1e5, 200)), 41)[:, None]
    offset = np.repeat(np.linspace(-40, 40, 41), 201) - model.coef_[0, 0] * rows[:, 0]
    chances = [fit.predict_proba(rows, offset=offset) for fit in (model, expected)]
    assert_allclose(*chances, rtol=0, atol=1e-6)


def test_remote_rows_keep_a_finite_log_density():
    X, y = classification(2_000, 1)
    rows, model = np.array([[-1e4], [-300.0], [300.0], [1e4]]), Laplace().fit(X, y)
    for label in (0, 1):
        assert np.isfinite(model.log_predictive_density(rows, np.full(4, label))).all()


@pytest.mark.parametrize("shape", [(30, 3), (20, 140)], ids=["tall", "wide"])
def test_draws_agree_with_the_exact_predictive(shape):
    X, y = classification(*shape)
    model = Laplace(random_state=0).fit(X, y)
    posterior, exact = model.posterior_, model.predict_proba(X)[:, 1]
    draws = posterior.sample(10_000, 1)[:, :4]
    support.assert_independent_draws(draws, posterior.mean[:4], posterior.cov[:4, :4])
    allowed = SIGMAS * np.sqrt(exact * (1 - exact) / 4_000)
    support.assert_within(model.predict_proba(X, "monte_carlo")[:, 1], exact, allowed)
    support.assert_within(model.sample_y(X, 4_000, 2).mean(axis=1), exact, allowed)


def test_sampled_labels_share_their_coefficients():
    model = Laplace().fit(*classification(20, 2))
    rows = np.full((2, 2), 5.0) * [1, -1]
    both = model.sample_y(rows, 20_000, 0).prod(axis=0).mean()
    chances = expit(model.posterior_.sample(20_000, 1) @ support.with_ones(rows)[0])
    assert abs(both - np.mean(chances**2)) < SIGMAS * np.sqrt(0.5 / 20_000)


def test_a_rare_dummy_is_scaled_by_its_range():
    X, y = np.zeros((5_000, 1)), np.zeros(5_000)
    X[:5], y[-185:] = 3, 1
    model, expected = Laplace().fit(X, y), reference.BayesianLogisticRegression().fit(X, y)
    assert_allclose(model.prior_precision_, (3 / 2.5) ** 2)
    support.assert_same_classification(model, expected, X[:9], y[:9], NEWTON_ERROR)


def test_the_step_that_shows_convergence_is_taken_too():
    """It is free, and leaves about the square of the tolerance."""
    X, y = classification(1_200, 130)
    exact = Laplace(tol=1e-10).fit(X, y)
    assert_allclose(Laplace(tol=1e-2).fit(X, y).coef_, exact.coef_, rtol=0, atol=1e-4)


def test_a_short_newton_run_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        Laplace(max_iter=1).fit(*classification())
