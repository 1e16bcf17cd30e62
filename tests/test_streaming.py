"""`partial_fit` equals the batch fit, however the rows are split."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import bayesfast as bf
from bayesfast import reference
from tests import strategies as make
from tests import support
from tests.support import EVIDENCE_ERROR, REGRESSORS, UNIT_PRECISIONS, regression

FORGETTING = st.sampled_from([1.0, 0.999, 0.995])


def check_stream(name, problem, arguments, data, error=0.0):
    """Feeds batches and single rows in mixed forms, with a look at the posterior on the way."""
    rows, model = len(problem.y), getattr(bf, name)(**arguments)
    cuts = data.draw(st.sets(st.integers(2, rows - 1), max_size=5))
    cuts |= set(range(max(2, rows - data.draw(st.integers(0, 5))), rows))
    for batch in np.split(np.arange(rows), sorted(cuts)):
        form = make.FORMS[data.draw(st.sampled_from(["read-only", "fortran", "csr"]))]
        weights = None if problem.weights is None else problem.weights[batch]
        model.partial_fit(form(problem.X[batch]), problem.y[batch], weights)
        if batch[-1] >= rows - 3 and batch[-1] >= 5:
            assert np.isfinite(model.coef_).all()
    expected = getattr(reference, name)(**arguments).fit(*problem.data)
    error += support.rounding_error(expected.posterior_)
    support.assert_same_regression(model, expected, *problem.new, error)
    batch_fit = getattr(bf, name)(**arguments).fit(*problem.data)
    support.assert_same_regression(batch_fit, expected, *problem.new, error)


@given(make.problems(), FORGETTING, st.data())
def test_normal_gamma_in_any_split(problem, forgetting, data):
    arguments = data.draw(make.normal_gamma_arguments(problem)) | {"forgetting": forgetting}
    check_stream("BayesianLinearRegression", problem, arguments, data)


@given(make.problems(), FORGETTING, st.data())
def test_ridge_in_any_split(problem, forgetting, data):
    arguments = data.draw(make.ridge_arguments(problem)) | {"forgetting": forgetting}
    check_stream("BayesianRidge", problem, arguments, data, EVIDENCE_ERROR)


@given(make.problems(st.sampled_from([(9, 40), (20, 130)]), weighted=False), FORGETTING, st.data())
def test_wide_streams(problem, forgetting, data):
    name, strategy = data.draw(
        st.sampled_from(
            [
                ("BayesianRidge", make.ridge_arguments),
                ("BayesianLinearRegression", make.normal_gamma_arguments),
            ]
        )
    )
    arguments = data.draw(strategy(problem, make.PROPER)) | {"forgetting": forgetting}
    check_stream(name, problem, arguments, data, EVIDENCE_ERROR)


@pytest.mark.parametrize("estimator", REGRESSORS)
def test_a_stream_grows_from_wide_to_tall(estimator):
    X, y = regression(200, 130)
    model = estimator()
    for end in range(40, 201, 40):
        model.partial_fit(X[end - 40 : end], y[end - 40 : end])
        expected = estimator().fit(X[:end], y[:end])
        support.assert_same_regression(model, expected, X[-5:], y[-5:], EVIDENCE_ERROR)


@pytest.mark.parametrize("name", ["BayesianLinearRegression", "BayesianRidge"])
def test_forgetting_over_a_batch_whose_first_rows_vanish(name):
    X, y = regression(5_000)
    model = getattr(bf, name)(forgetting=0.9).fit(X[:50], y[:50]).partial_fit(X[50:], y[50:])
    expected = getattr(reference, name)(forgetting=0.9).fit(X[-500:], y[-500:])
    support.assert_same_regression(model, expected, X[:5], y[:5], EVIDENCE_ERROR)


@pytest.mark.parametrize("columns", [3, 140])
@pytest.mark.parametrize("known_noise", [True, False])
def test_zero_rows_give_the_prior(columns, known_noise):
    X, y = regression(10, columns)
    mean, precision = np.linspace(-1, 1, columns), np.linspace(1, 4, columns)
    shared = {"prior_mean": mean, "fit_intercept": False}
    if known_noise:
        model, noise = bf.BayesianRidge(prior_precision=precision, noise_precision=1, **shared), 1
    else:
        model = bf.BayesianLinearRegression(prior_strength=precision, noise_prior=(5, 8), **shared)
        noise = 8 / (5 - 1)
    prior = model.partial_fit(X[:0], y[:0]).posterior_
    assert_allclose(prior.mean, mean, atol=1e-14)
    assert_allclose(prior.cov, np.diag(noise / precision), atol=1e-14)
    assert_allclose(model.log_evidence_, 0, atol=1e-11)
    assert_allclose(model.predict(X, return_std=True)[1] ** 2, noise * (1 + X**2 @ (1 / precision)))
    draws = prior.sample(10_000, 0)[:, :3]
    support.assert_independent_draws(draws, mean[:3], prior.cov[:3, :3])
    streamed = model.partial_fit(X, y).partial_fit(X[:0], y[:0]).posterior_
    support.assert_same_posterior(streamed, model.fit(X, y).posterior_, 1e-11)


@pytest.mark.parametrize("arguments", [{}, UNIT_PRECISIONS], ids=["learned", "fixed"])
@pytest.mark.parametrize("columns", [3, 140])
def test_an_earlier_posterior_does_not_change(arguments, columns):
    X, y = regression(60, columns)
    model, twin = (bf.BayesianRidge(**arguments).fit(X[:30], y[:30]) for _ in range(2))
    earlier = model.posterior_  # nothing of it is computed until after the updates
    for row in range(30, 60):
        model.partial_fit(X[row : row + 1], y[row : row + 1]).posterior_.sample(1, 0)
    assert_array_equal(earlier.cov, twin.posterior_.cov)
    assert_array_equal(earlier.sample(3, 0), twin.posterior_.sample(3, 0))
    assert not np.array_equal(model.posterior_.mean, earlier.mean)


@pytest.mark.parametrize(
    ("estimator", "before", "change"),
    [
        (bf.BayesianRidge, UNIT_PRECISIONS, {"prior_precision": 30.0}),
        (bf.BayesianRidge, UNIT_PRECISIONS, {"noise_precision": "evidence"}),
        (bf.BayesianRidge, UNIT_PRECISIONS, {"fit_intercept": True}),
        (bf.BayesianRidge, {}, {"standardize": False, "prior_mean": np.ones(3)}),
        (bf.BayesianLinearRegression, {}, {"prior_strength": 5.0, "noise_prior": (2, 1)}),
        (bf.BayesianLinearRegression, {}, {"fit_intercept": False}),
    ],
)
def test_new_arguments_apply_to_all_rows_so_far(estimator, before, change):
    X, y = regression()
    model = estimator(**before).fit(X[:30], y[:30]).set_params(**change)
    expected = estimator(**before | change).fit(X, y)
    support.assert_same_regression(model.partial_fit(X[30:], y[30:]), expected, X, y, 1e-7)


def test_new_forgetting_applies_from_then_on():
    X, y = regression()
    model = bf.BayesianLinearRegression().fit(X[:40], y[:40]).set_params(forgetting=0.9)
    weights = 0.9 ** np.minimum(np.arange(60)[::-1], 20)
    expected = bf.BayesianLinearRegression().fit(X, y, weights)
    support.assert_same_regression(model.partial_fit(X[40:], y[40:]), expected, X, y, 1e-11)
