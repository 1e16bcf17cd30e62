"""Variational Bayes and EM under the Laplace and Student-t priors."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_less
from scipy import stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso

import bayesfast as bf
from bayesfast import reference
from benches.studies import gibbs_calibration as calibration
from tests import hierarchies, strategies
from tests.hierarchies import correlated
from tests.support import assert_same_posterior, assert_within

PRIORS = pytest.mark.parametrize("prior", ["laplace", "student_t"])
CUT_SHORT = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
TALL = st.sampled_from([(15, 1), (17, 3), (33, 8), (65, 9), (127, 17)])


def assert_equals_reference(problem, **arguments):
    model = bf.ShrinkageRegression(tol=1e-12, **arguments).fit(problem.X, problem.y)
    plain = reference.ShrinkageRegression(steps=1_500, **arguments).fit(problem.X, problem.y)
    unit = problem.y.std() / problem.X.std(axis=0)
    assert_within(model.coef_, plain.coef_, 1e-4 * unit)
    assert_allclose(model.noise_precision_, plain.noise_precision_, rtol=1e-3)
    assert_allclose(model.global_scale_, plain.global_scale_, rtol=1e-3)
    assert_allclose(model.posterior_.std[-len(unit) :], np.diag(plain.cov_) ** 0.5, rtol=3e-3)


@PRIORS
@pytest.mark.parametrize("method", ["variational", "em"])
@settings(max_examples=8)
@given(
    problem=strategies.problems(TALL, weighted=False),
    hyperprior=st.sampled_from([None, (2.0, 0.5)]),
    fit_intercept=st.booleans(),
)
def test_fits_equal_the_reference(prior, method, problem, hyperprior, fit_intercept):
    assert_equals_reference(
        problem, prior=prior, method=method, hyperprior=hyperprior, fit_intercept=fit_intercept
    )


@settings(max_examples=5)
@given(strategies.problems(st.sampled_from([(8, 14), (9, 24)]), weighted=False))
def test_wide_fits_equal_the_reference(problem):
    assert_equals_reference(problem, prior="laplace", method="variational")


@PRIORS
@pytest.mark.parametrize("columns", [40, 150])
def test_repeating_wide_rows_does_not_narrow_the_posterior(prior, columns):
    X, y = correlated(20, columns, [3.0, 0, -2.0])
    once, thrice = (
        bf.ShrinkageRegression(prior=prior, method="variational", tol=1e-12).fit(X, y, weights)
        for weights in (None, np.full(20, 3.0))
    )
    assert_same_posterior(thrice.posterior_, once.posterior_, 1e-3)


@CUT_SHORT
@PRIORS
@pytest.mark.parametrize("shape", [(40, 12), (20, 150)], ids=["tall", "wide"])
def test_the_bound_never_falls(prior, shape):
    X, y = correlated(*shape, [3.0, 0, -2.0])
    model = bf.ShrinkageRegression(prior=prior, method="variational")
    bounds = [model.set_params(max_iter=most).fit(X, y).elbo_ for most in range(1, 25)]
    assert np.diff(bounds).min() >= 0
    assert bounds[-1] > bounds[0]


@pytest.mark.parametrize("effects", [[0.3], [2.0, 0.0], [4.0, -3.0]])
def test_the_bound_is_just_under_the_evidence(effects):
    X, y = correlated(30, len(effects), effects, correlation=0.5)
    arguments = {"prior": "student_t", "hyperprior": (3.0, 1.0)}
    model = bf.ShrinkageRegression(method="variational", standardize=False, **arguments).fit(X, y)
    exact = hierarchies.shrinkage(X, y, **arguments)
    assert 0 < exact.log_evidence - model.elbo_ < 0.5
    assert_within(model.coef_, exact.mean, 0.1 * exact.std)
    assert_allclose(model.posterior_.std[1:], exact.std, rtol=0.08)


@CUT_SHORT
def test_em_never_lowers_the_log_posterior():
    X, y = correlated(40, 12, [3.0, 0, -2.0])
    model = bf.ShrinkageRegression(
        prior="student_t", hyperprior=(1.0, 0.01), method="em", standardize=False
    )

    def log_posterior(most):
        noise = model.set_params(max_iter=most).fit(X, y).noise_precision_ ** -0.5
        of_prior = stats.t.logpdf(model.coef_, 2, scale=0.1 * noise).sum() - 2 * np.log(noise)
        # Integrating the intercept out leaves a factor of σ.
        return stats.norm.logpdf(y, model.predict(X), noise).sum() + np.log(noise) + of_prior

    assert log_posterior(1) < log_posterior(3_000)
    steps = model._fit.objectives
    assert len(steps) > 3
    assert np.diff(steps).min() > 0
    # The objective that is raised is that log posterior, up to a constant.
    gaps = [log_posterior(most) - model._fit.objectives[-1] for most in (1, 2, 4, 3_000)]
    assert_allclose(gaps, gaps[0], rtol=1e-10)


def test_the_laplace_mode_is_a_lasso():
    X, y = correlated(80, 20, [3.0, 0, -2.0], correlation=0.6)
    model = bf.ShrinkageRegression(prior="laplace", method="em", standardize=False).fit(X, y)
    penalty = model.noise_precision_**-0.5 / model.global_scale_ / len(y)
    lasso = Lasso(penalty, tol=1e-12, max_iter=100_000).fit(X, y)
    assert (lasso.coef_ == 0).any()
    assert_allclose(model.coef_, lasso.coef_, atol=1e-4)
    # What the mode shrinks to zero is as uncertain as ever.
    spread = model.posterior_.std[1:]
    assert_allclose(spread, model.set_params(method="variational").fit(X, y).posterior_.std[1:])


@PRIORS
def test_wide_data_converge_in_few_steps(prior):
    X, y = correlated(100, 1_000, np.ones(10), correlation=0.0)
    model = bf.ShrinkageRegression(prior=prior, method="variational").fit(X, y)
    assert model.n_iter_ < 200


def test_the_search_finds_a_few_effects_among_many_columns():
    model = bf.ShrinkageRegression(prior="student_t", method="variational")
    for seed in range(30):
        X, y = correlated(40, 200, np.full(5, 3.0), correlation=0.0, seed=seed)
        assert model.fit(X, y).coef_[:5].min() > 1.5


def test_the_search_seldom_finds_effects_in_wide_noise():
    model, found = bf.ShrinkageRegression(prior="student_t", method="variational"), []
    for seed in range(20):
        X, y = correlated(60, 600, [], correlation=0.0, seed=seed)
        found.append(np.abs(model.fit(X, y).coef_).max() > 0.1)
    assert sum(found) <= 6


def test_a_wide_student_fit_equals_the_reference():
    X, y = correlated(12, 40, [3.0], correlation=0.0)
    model = bf.ShrinkageRegression(prior="student_t", method="variational", tol=1e-12).fit(X, y)
    plain = reference.ShrinkageRegression(prior="student_t", method="variational").fit(X, y)
    assert_allclose(model.global_scale_, plain.global_scale_, rtol=1e-3)
    assert_allclose(model.coef_, plain.coef_, atol=1e-4)


@PRIORS
@pytest.mark.parametrize(
    ("method", "shape"), [("variational", (30, 6)), ("variational", (20, 60)), ("em", (100, 6))]
)
def test_intervals_cover_data_from_the_prior(prior, method, shape):
    assert_array_less(0.85, calibration.coverage(prior, shape, 100, method=method))


@PRIORS
@pytest.mark.parametrize("method", ["variational", "em"])
@pytest.mark.parametrize("noise", [0.0, 1e-6])
def test_twin_columns_share_an_effect_that_leaves_next_to_no_noise(prior, method, noise):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3))[:, [0, 0, 1, 2]]
    model = bf.ShrinkageRegression(prior=prior, method=method).fit(
        X, rng.normal(2 * X[:, 0], noise)
    )
    assert_allclose(model.predict(X), 2 * X[:, 0], atol=1e-5)


@PRIORS
def test_constant_columns_do_not_change_the_prior_of_the_others(prior):
    X, y = correlated(10, 12, [3.0])
    padded = np.column_stack([X, np.zeros((10, 30)), np.ones(10)])
    model = bf.ShrinkageRegression(prior=prior, method="variational", tol=1e-12)
    expected = model.fit(X, y).predict_interval(X)
    assert_allclose(model.fit(padded, y).predict_interval(padded), expected, atol=1e-4)


def test_an_unfinished_iteration_warns():
    model = bf.ShrinkageRegression(prior="laplace", method="variational", max_iter=2)
    with pytest.warns(ConvergenceWarning, match="max_iter") as caught:
        model.fit(*correlated(30, 5, [1.0]))
    assert caught[0].filename == __file__
    assert model.n_iter_ == 2
