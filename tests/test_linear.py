"""The linear estimators against the plain NumPy reference, and the moments of their draws."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats
from sklearn.exceptions import ConvergenceWarning

import bayesfast as bf
from bayesfast import reference
from tests import strategies as make
from tests import support
from tests.support import EVIDENCE_ERROR, REGRESSORS, regression, rounding_error

METHODS = st.sampled_from(["mackay", "em"])


def check_normal_gamma(problem, arguments):
    expected = reference.BayesianLinearRegression(**arguments).fit(*problem.data)
    model = bf.BayesianLinearRegression(**arguments).fit(*problem.data)
    error = rounding_error(expected.posterior_)
    support.assert_same_regression(model, expected, *problem.new, error)


def check_ridge(problem, arguments, method="mackay"):
    # Both methods have the same fixed points, and plain EM is slow to reach them.
    expected = reference.BayesianRidge(**arguments).fit(*problem.data)
    model = bf.BayesianRidge(method=method, **arguments).fit(*problem.data)
    is_fixed = {"prior_precision", "noise_precision"} <= arguments.keys()
    error = rounding_error(expected.posterior_) + (0 if is_fixed else EVIDENCE_ERROR)
    support.assert_same_regression(model, expected, *problem.new, error)
    assert_allclose(model.prior_precision_, expected.prior_precision_, rtol=10 * error)
    assert_allclose(model.noise_precision_, expected.noise_precision_, rtol=10 * error)


@given(make.problems(), st.data())
def test_normal_gamma(problem, data):
    check_normal_gamma(problem, data.draw(make.normal_gamma_arguments(problem)))


@given(make.problems(), st.data())
def test_known_precisions(problem, data):
    check_ridge(problem, data.draw(make.ridge_arguments(problem, learned=False)))


@given(make.problems(), METHODS, st.data())
def test_learned_precisions(problem, method, data):
    check_ridge(problem, data.draw(make.ridge_arguments(problem)), method)


@given(make.problems(make.WIDE), st.data())
def test_wide_normal_gamma(problem, data):
    check_normal_gamma(problem, data.draw(make.normal_gamma_arguments(problem, make.PROPER)))


@given(make.problems(make.WIDE), METHODS, st.data())
def test_wide_ridge(problem, method, data):
    check_ridge(problem, data.draw(make.ridge_arguments(problem, make.PROPER)), method)


@given(make.problems(), st.data())
def test_open_directions_get_the_weak_prior(problem, data):
    def padded(X):
        return np.column_stack([X, 4 * X[:, 0], np.zeros(len(X))])

    problem.X, problem.new = padded(problem.X), (padded(problem.new[0]), problem.new[1])
    problem.units = np.append(problem.units, [4 * problem.units[0], 1.0])
    check_normal_gamma(problem, data.draw(make.common_arguments(problem)))


def test_light_weights_that_spare_no_row_keep_the_residual():
    X, y = regression(30, 4)
    data = X, y, np.full(30, 0.18)
    model, expected = (of.BayesianLinearRegression().fit(*data) for of in (bf, reference))
    assert np.isfinite(model.log_evidence_)  # so the prior's strength was integrated out
    support.assert_same_regression(model, expected, X, y, 1e-9)


@pytest.mark.parametrize("method", ["mackay", "em"])
@pytest.mark.parametrize(
    ("effect", "hyperprior", "wins"), [(3, None, False), (5, None, True), (5, (1, 1e-9), False)]
)
def test_the_higher_of_two_maxima_of_the_evidence_is_taken(effect, hyperprior, wins, method):
    """A column in large units asks for a narrow prior, and one in small units for a wide one."""
    X, y = np.diag([1e3, 1.0]), np.array([6.0, effect])
    arguments = {"noise_precision": 1.0, "prior_hyperprior": hyperprior}
    arguments |= {"fit_intercept": False, "standardize": False}
    model = bf.BayesianRidge(method=method, **arguments).fit(X, y)
    expected = reference.BayesianRidge(**arguments).fit(X, y)
    assert_allclose(model.prior_precision_, expected.prior_precision_, rtol=10 * EVIDENCE_ERROR)
    assert (model.coef_[1] > 1) == wins


@pytest.mark.parametrize("name", ["BayesianLinearRegression", "BayesianRidge"])
@pytest.mark.parametrize("shape", [(20_001, 20), (70_000, 3), (3_000, 140)])
@pytest.mark.parametrize("weighted", [False, True])
def test_rows_shared_among_threads(name, shape, weighted):
    X, y = regression(*shape)
    order = np.argsort(X[:, 0])  # the first rows then say little about the means
    data = X[order], y[order], np.arange(len(y)) % 3 * 1.0 if weighted else None
    model, expected = getattr(bf, name)().fit(*data), getattr(reference, name)().fit(*data)
    support.assert_same_regression(model, expected, X[:9], y[:9], EVIDENCE_ERROR)
    assert_allclose(model.predict(X, True), expected.predict(X, True), atol=EVIDENCE_ERROR)


@pytest.mark.parametrize("estimator", REGRESSORS)
@pytest.mark.parametrize("shape", [(25, 3), (25, 140)], ids=["tall", "wide"])
def test_draws_have_the_stated_moments(estimator, shape):
    X, y = regression(*shape)
    model = estimator().fit(X, y)
    posterior = model.posterior_
    draws = posterior.sample(20_000, 1)[:, :4]
    support.assert_independent_draws(draws, posterior.mean[:4], posterior.cov[:4, :4])
    rows = np.vstack([X[:2], 3 * X[2], 3 * X[2]])
    new = model.sample_y(rows, 20_000, 2).T
    support.assert_independent_draws(new, *model.predict(rows, return_cov=True))


def test_draws_from_few_rows_have_student_tails():
    X, y = regression(7, 2)
    model = bf.BayesianLinearRegression().fit(X, y)
    posterior, rng = model.posterior_, np.random.default_rng(0)
    singly = np.vstack([posterior.sample(1, rng) for _ in range(10_000)])
    for draws, ends in [
        (singly, posterior.interval(0.98)),
        (posterior.sample(10_000, rng), posterior.interval(0.98)),
        (model.sample_y(X, 10_000, rng).T, model.predict_interval(X, 0.98)),
    ]:
        outside = np.mean((draws < ends[:, 0]) | (draws > ends[:, 1]), axis=0)
        assert_allclose(outside, 0.02, atol=support.SIGMAS * np.sqrt(0.02 * 0.98 / 10_000))


def test_noise_posterior_is_the_conjugate_gamma():
    X, y = regression(20)
    model = bf.BayesianLinearRegression(prior_strength=2, noise_prior=(3, 4), fit_intercept=False)
    posterior = model.fit(X, y).posterior_
    squares = y @ np.linalg.solve(np.eye(20) + X @ X.T / 2, y)
    levels = np.array([0.01, 0.5, 0.99])
    expected = stats.gamma(3 + 20 / 2, scale=1 / (4 + squares / 2)).ppf(levels)
    assert_allclose(posterior.noise_precision.ppf(levels), expected, rtol=1e-11)
    assert_allclose(posterior.noise_variance.isf(levels), 1 / expected, rtol=1e-11)


@pytest.mark.parametrize("columns", [30, 140])
def test_noise_under_an_integrated_strength_has_the_mixtures_moments(columns):
    (X, y), ratios = regression(15, columns), reference.linear.SIGNAL_TO_NOISE_GRID
    parts = [
        bf.BayesianLinearRegression(prior_strength=X.var(axis=0) * columns / ratio**2).fit(X, y)
        for ratio in ratios
    ]
    of_prior = reference.linear.log_ratio_masses(columns, 14)
    masses = special.softmax(of_prior + [part.log_evidence_ for part in parts])
    noises = [part.posterior_.noise_variance for part in parts]
    found = bf.BayesianLinearRegression().fit(X, y).posterior_.noise_variance
    for power in (1, 2):
        expected = masses @ [noise.moment(power) for noise in noises]
        assert_allclose(found.moment(power), expected, rtol=1e-8)


@pytest.mark.parametrize("shape", [(50, 4), (20, 140)], ids=["tall", "wide"])
@pytest.mark.parametrize("standardize", [True, False])
def test_learned_precisions_can_be_passed_back(shape, standardize):
    X, y = regression(*shape)
    learned = bf.BayesianRidge(standardize=standardize).fit(X, y)
    fixed = bf.BayesianRidge(
        prior_precision=learned.prior_precision_, noise_precision=learned.noise_precision_
    )
    support.assert_same_regression(fixed.fit(X, y), learned, X, y, 1e-9)


def test_a_short_evidence_iteration_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        bf.BayesianRidge(method="em", max_iter=1, tol=1e-14).fit(*regression())


@pytest.mark.parametrize("estimator", support.ESTIMATORS)
def test_posterior_is_immutable_and_readable(estimator):
    model = estimator()
    posterior = model.fit(*support.data_for(model)).posterior_
    assert posterior.names == ("intercept", "x0", "x1", "x2")
    assert_array_equal(np.append(model.intercept_, model.coef_), posterior.mean)
    assert_array_equal(posterior.sample(5, 1), posterior.sample(5, np.random.default_rng(1)))
    lines = str(posterior.summary(0.9)).splitlines()[1:]
    printed = np.array([line.split()[1:5] for line in lines[:4]], dtype=float)
    table = np.column_stack([posterior.mean, posterior.std, posterior.interval(0.9)])
    assert_allclose(printed, table, rtol=1e-3)
    assert not any(part.flags.writeable for part in (posterior.mean, posterior.std, posterior.cov))
    with pytest.raises(AttributeError, match="immutable"):
        posterior.mean = 0


def test_a_fit_keeps_the_prior_that_it_was_given():
    precision = np.ones(3)
    model = bf.BayesianRidge(prior_precision=precision).fit(*regression())
    precision *= 5
    assert_allclose(model.prior_precision_, 1)
