"""Every sampler draws from the exact posterior: by quadrature, importance sampling and ranks."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_less
from scipy import special, stats
from sklearn.datasets import load_breast_cancer
from sklearn.exceptions import ConvergenceWarning

import bayesfast as bf
from bayesfast import reference
from benches.studies import calibration
from tests import support
from tests.support import SAMPLERS, SEPARATED, SIGMAS, classification, labels, with_ones


def grouped(values, trials, events):
    """Rows with few distinct values, and the same rows as weighted groups for the quadrature."""
    X = np.repeat(values, 2).astype(np.float64)[:, None]
    counts = np.column_stack([np.subtract(trials, events), events]).ravel()
    return X, np.tile([0.0, 1.0], len(values)), counts


# Each is: groups, the estimator's arguments, and whether rows come in weighted bundles.
SKEWED = {
    "separated": ((*SEPARATED, np.ones(6, int)), {"prior_precision": 0.16, "fit_intercept": False}),
    "few rows": (grouped([-1, 0, 2], [6, 5, 4], [1, 2, 4]), {"prior_precision": 0.3}),
    "prior mean": (grouped([0, 1], [9, 6], [1, 6]), {"prior_precision": 0.2, "prior_mean": -1.0}),
    "tall 1-d": (grouped([1], [1_500], [60]), {"prior_precision": 0.1, "fit_intercept": False}),
    "tall 2-d": (grouped([0, 1], [1_200, 400], [400, 30]), {"prior_precision": 0.1}),
    "weighted": (grouped([0, 1], [4_000, 1_000], [1_000, 30]), {"prior_precision": 0.1}),
    "rare events": (grouped([0, 1], [6_000, 2_000], [20, 12]), {"prior_precision": 0.1}),
}
TALL = ["tall 1-d", "tall 2-d", "weighted", "rare events"]
DRAWS = 10_000


@cache
def skewed(name):
    """The rows, the estimator's arguments, the Laplace fit and the exact marginals."""
    (X, y, counts), arguments = SKEWED[name]
    laplace = support.Laplace(**arguments).fit(X, y, counts).posterior_
    lead = len(laplace.mean) - 1
    log_posterior = reference.logistic_log_posterior(
        with_ones(X) if lead else X,
        y,
        np.pad([arguments["prior_precision"]], (lead, 0)),
        arguments.get("prior_mean", 0.0),
        counts,
    )
    box = laplace.mean[:, None] + 14 * laplace.std[:, None] * [-1, 1]
    exact = reference.quadrature(log_posterior, box, points=141)
    if name == "weighted":
        weights = np.resize([0.0, 0.5, 1.5, 3.0, 5.0], counts.sum() // 2)
        return (X.repeat(counts // 2, 0), y.repeat(counts // 2), weights), arguments, laplace, exact
    return (X.repeat(counts, 0), y.repeat(counts)), arguments, laplace, exact


@pytest.mark.parametrize("sampler", ["auto", *SAMPLERS])
@pytest.mark.parametrize("name", SKEWED)
def test_skewed_posteriors_equal_quadrature(name, sampler):
    data, arguments, _, exact = skewed(name)
    method = bf.MCMC(sampler=sampler, draws=DRAWS, thin=3 if sampler == "random_walk" else 2)
    model = bf.BayesianLogisticRegression(method=method, random_state=0, **arguments)
    posterior = model.fit(*data).posterior_
    assert sampler in ("auto", posterior.sampler)
    assert_array_less(support.marginal_errors(posterior.draws, exact), SIGMAS)
    # The run must be long enough to tell the exact mean from Laplace's.
    assert np.max(np.abs(skewed(name)[2].mean - exact.mean) / posterior.mcse) > SIGMAS
    if sampler == "subsampling" and name in TALL:
        assert 0 < posterior.rows_per_step < len(data[1]) / 10


@pytest.mark.parametrize("name", SKEWED)
def test_laplace_draws_would_fail_that_comparison(name):
    _, _, laplace, exact = skewed(name)
    draws = laplace.sample(4 * DRAWS, 0).reshape(4, DRAWS, -1)
    assert support.marginal_errors(draws, exact).max() > 1.5 * SIGMAS


def test_hamiltonian_leaps_are_exact_for_a_gaussian():
    """A wrong force leaves the draws right, and shows only in rejections and shorter leaps."""
    X, y = classification(50, 10)
    method = bf.MCMC(sampler="hamiltonian", thin=1, warmup=0)
    model = bf.BayesianLogisticRegression(method=method, random_state=0)
    posterior = model.fit(X, y, np.full(50, 1e6)).posterior_
    assert np.min(posterior.acceptance_rate) > 0.99


def test_plain_walk_steps_in_the_units_of_the_user():
    data, arguments, _, exact = skewed("few rows")
    method = bf.MCMC(sampler="random_walk", step_size=1.2, draws=DRAWS, thin=5)
    model = bf.BayesianLogisticRegression(method=method, random_state=0, **arguments)
    assert_array_less(support.marginal_errors(model.fit(*data).posterior_.draws, exact), SIGMAS)

    # Steps this small are nearly all accepted, so the moves show the proposal itself.
    model.set_params(method=bf.MCMC(step_size=1e-6, thin=1, warmup=0))
    with pytest.warns(UserWarning, match="not converged"):
        model.fit(5 + 30 * data[0], data[1])
    moves = np.diff(model.posterior_.draws, axis=1).reshape(-1, 2) / 1e-6
    support.assert_independent_draws(moves, np.zeros(2), np.eye(2))


def importance_moments(X, y, precision, prior_mean=0.0, weights=None, offset=0.0, *, guide):
    """Means, sds and their error in sds, from a Student-t placed on the draws `guide`.

    The guide only decides the efficiency: the importance weights correct whatever it gets wrong.
    """
    pooled = guide.reshape(-1, guide.shape[2])
    factor = np.linalg.cholesky(np.cov(pooled.T))
    student = stats.multivariate_t(np.zeros(len(factor)), df=7, seed=0)
    whitened = student.rvs(6_000)
    points = pooled.mean(axis=0) + whitened @ factor.T
    shifts, weights = (points - prior_mean), np.ones(len(y)) if weights is None else weights
    log_ratios = -np.sum(shifts @ precision * shifts, axis=1) / 2 - student.logpdf(whitened)
    for part in np.array_split(np.arange(len(points)), 60):
        log_ratios[part] -= np.logaddexp(0, (1 - 2 * y) * (points[part] @ X.T + offset)) @ weights
    masses = special.softmax(log_ratios)
    mean = masses @ points
    slack = np.sqrt(masses @ masses)
    assert slack < 0.07
    return mean, np.sqrt(masses @ (points - mean) ** 2), slack


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_matrix_priors_weights_and_offsets(sampler):
    X, y = classification(150)
    rng = np.random.default_rng(1)
    X, weights, offset = 3 + X * [1, 10, 0.1], rng.uniform(0, 2, 150), rng.normal(size=150)
    root, mean = np.array([[3.0, 20, 0], [1, 0, 1]]), np.array([1.0, 0.0, -2.0])
    model = bf.BayesianLogisticRegression(
        prior_mean=mean,
        prior_precision=root.T @ root,
        method=bf.MCMC(sampler=sampler),
        random_state=0,
    )
    draws = model.fit(X, y, weights, offset).posterior_.draws
    prior = np.pad(root.T @ root, (1, 0)), np.pad(mean, (1, 0))
    support.assert_moments(
        draws, *importance_moments(with_ones(X), y, *prior, weights, offset, guide=draws)
    )


def hard_data(kind):
    rng = np.random.default_rng(0)
    if kind == "breast cancer":
        return load_breast_cancer(return_X_y=True)
    if kind == "rare events":
        return classification(12_000, 3, intercept=-7.0)
    if kind == "heavy tails":
        X = rng.standard_t(1.5, (1_500, 4))
        return X, labels(X @ [1.0, -0.5, 0.0, 0.2], rng)
    X, y = classification(2_000, 4)
    if kind == "three events":
        X[:, 0] = np.isin(np.arange(len(y)), np.flatnonzero(y)[:3])
    elif kind == "collinear":
        X = np.column_stack([X, X[:, 0], X[:, 1] + 1e-3 * rng.normal(size=len(y))])
    return X, y


@pytest.mark.parametrize(
    "kind", ["breast cancer", "rare events", "heavy tails", "three events", "collinear"]
)
def test_hard_data_under_defaults(kind):
    X, y = hard_data(kind)
    model = bf.BayesianLogisticRegression(method="mcmc", random_state=0).fit(X, y)
    support.assert_converged(model.posterior_)
    draws, precision = model.posterior_.draws, np.diag(np.append(0.0, model.prior_precision_))
    support.assert_moments(draws, *importance_moments(with_ones(X), y, precision, guide=draws))


def test_three_hundred_columns_under_defaults():
    X, y = classification(1_500, 300)
    model = bf.BayesianLogisticRegression(method="mcmc", random_state=0).fit(X, y)
    posterior, design = model.posterior_, with_ones(X)
    support.assert_converged(posterior)
    # Stein's identities: under the posterior E[∇log π] = 0 and E[(θ − c)·∇log π] = −1.
    draws, precision = posterior.draws, np.append(0.0, model.prior_precision_)
    scores = (y - special.expit(draws @ design.T)) @ design - precision * draws
    products = (draws - posterior.mean) * scores
    for values, expected in [(scores, 0), (products, -1), (products.mean(2, keepdims=True), -1)]:
        average, error = support.chain_average(values)
        assert_array_less(np.abs(average - expected), SIGMAS * error)


def test_tall_data_are_subsampled_by_default():
    X, y = classification(200_000, 5)
    model = bf.BayesianLogisticRegression(method="mcmc", random_state=0).fit(X, y)
    assert model.posterior_.sampler == "subsampling"
    assert model.posterior_.rows_per_step < len(y) / 1_000
    # Here Laplace is off by about √(d/n) of an sd.
    laplace = support.Laplace().fit(X, y).posterior_
    support.assert_moments(model.posterior_.draws, laplace.mean, laplace.std, slack=0.005)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("sampler", SAMPLERS)
def test_ranks_of_the_truth_are_uniform(sampler):
    p_values = calibration.uniformity(sampler, replications=200, bins=5)
    assert min(p_values) > 1e-5


def test_a_sampled_fit_reports_what_laplace_does():
    X, y = classification()
    sampled = bf.BayesianLogisticRegression(method="mcmc", random_state=0).fit(X, y)
    assert sampled.method_ == "mcmc"
    assert_allclose(sampled.prior_precision_, support.Laplace().fit(X, y).prior_precision_)


def test_a_sampled_fit_says_if_its_prior_was_not_learned_in_full():
    X, y = classification()
    model = bf.BayesianLogisticRegression(method="mcmc", max_iter=1, random_state=0).fit(X, y)
    with pytest.warns(ConvergenceWarning, match="prior precision"):
        model.set_params(prior_precision="evidence").fit(X, y)
