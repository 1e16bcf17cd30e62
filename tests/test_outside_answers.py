"""Answers that others computed: certified values, Stan's reference runs, and peer libraries."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from sklearn import datasets, linear_model

import bayesfast as bf
from tests import support
from tests.support import NEWTON_ERROR, SAMPLERS, SIGMAS, outside_data, with_ones

NIST_DIGITS = {"Filip": 6.5, "Wampler4": 7.0, "Wampler5": 5.0} | dict.fromkeys(
    ["Norris", "Pontius", "NoInt1", "NoInt2", "Longley", "Wampler1", "Wampler2", "Wampler3"], 8.5
)
LINEAR_POSTERIORS = [
    "earnings-logearn_interaction",
    "kidiq_with_mom_work-kidscore_mom_work",
    "mesquite-logmesquite",
    "nes1992-nes",
]


def fit_nist(problem, streamed):
    X, y = np.array(problem["x"]), np.array(problem["y"])
    if problem["degree"] is not None:
        X = X ** np.arange(1, problem["degree"] + 1)
    model = bf.BayesianLinearRegression(fit_intercept=problem["intercept"])
    if streamed:
        for row in range(len(y)):
            model.partial_fit(X[row : row + 1], y[row : row + 1])
    else:
        model.fit(X, y)
    return model.posterior_


def like_stan(problem):
    """The means and sds of the coefficients and of σ, under flat priors on all of them."""
    model = bf.BayesianLinearRegression(prior_strength=0, noise_prior=(-0.5, 0))
    posterior = model.fit(np.array(problem["X"])[:, 1:], problem["y"]).posterior_
    noise = np.sqrt(posterior.noise_variance.ppf((np.arange(10_000) + 0.5) / 10_000))
    return np.append(posterior.mean, noise.mean()), np.append(posterior.std, noise.std())


@pytest.mark.parametrize("name", NIST_DIGITS)
@pytest.mark.parametrize("streamed", [False, True], ids=["batch", "row by row"])
def test_nist_certified_digits(name, streamed):
    problem = outside_data("nist")[name]
    posterior = fit_nist(problem, streamed)
    error, stderr = 10 ** -NIST_DIGITS[name], np.array(problem["stderr"])
    assert_allclose(posterior.mean, problem["coef"], rtol=error)
    assert_allclose(posterior.scale[stderr > 0], stderr[stderr > 0], rtol=error)


@pytest.mark.parametrize("name", LINEAR_POSTERIORS)
def test_linear_posteriors_equal_stan(name):
    problem = outside_data(f"posteriordb/{name}")
    mean, sd = like_stan(problem)
    allowed = SIGMAS * np.array(problem["mcse_mean"])  # an sd's error is under a mean's
    support.assert_within(mean, problem["mean"], allowed)
    support.assert_within(sd, problem["sd"], allowed)


@pytest.mark.parametrize("sampler", ["auto", *SAMPLERS])
def test_german_credit(sampler):
    problem = outside_data("german_credit")
    mean, sd, mcse = (np.array(problem[key]["logit"]) for key in ("mean", "sd", "mcse_mean"))
    model = bf.BayesianLogisticRegression(
        prior_precision=1, fit_intercept=False, method=bf.MCMC(sampler=sampler), random_state=0
    )
    draws = model.fit(problem["X"], problem["y"]).posterior_.draws
    support.assert_moments(draws, mean, sd, mcse / sd)
    laplace = model.set_params(method="laplace").fit(problem["X"], problem["y"]).posterior_
    impostors = laplace.sample(4_000, 0).reshape(draws.shape)
    assert support.moment_errors(impostors, mean, sd, mcse / sd).max() > 2 * SIGMAS


@pytest.mark.parametrize("sampler", ["auto", *SAMPLERS])
def test_wells(sampler):
    problem = outside_data("posteriordb/wells_data-wells_dist100ars_model")
    mean, sd, mcse = (np.array(problem[key]) for key in ("mean", "sd", "mcse_mean"))
    model = bf.BayesianLogisticRegression(
        prior_precision=0, method=bf.MCMC(sampler=sampler), random_state=0
    )
    draws = model.fit(np.array(problem["X"])[:, 1:], problem["y"]).posterior_.draws
    support.assert_moments(draws, mean, sd, mcse / sd)


@pytest.mark.parametrize("strength", ["auto", 0.0])
def test_flat_prior_equals_statsmodels_least_squares(strength):
    X, y = datasets.load_diabetes(return_X_y=True, scaled=False)
    model = bf.BayesianLinearRegression(prior_strength=strength).fit(X, y)
    peer = sm.OLS(y, with_ones(X)).fit()
    assert model.posterior_.df == peer.df_resid
    assert_allclose(model.posterior_.scale, peer.bse, rtol=1e-10)
    assert_allclose(model.posterior_.interval(), peer.conf_int(), rtol=1e-9)
    for kind in ("observation", "mean"):
        expected = peer.get_prediction().conf_int(obs=kind == "observation")
        assert_allclose(model.predict_interval(X, kind=kind), expected, atol=1e-10 * y.std())
    assert np.isnan(model.log_evidence_)


@pytest.mark.parametrize("has_offset", [False, True])
def test_flat_prior_equals_statsmodels_logit(has_offset):
    X, y = datasets.load_breast_cancer(return_X_y=True)
    X, offset = X[:, :8], np.linspace(-1, 2, len(y)) if has_offset else None
    model = support.Laplace(prior_precision=0).fit(X, y, offset=offset)
    peer = sm.Logit(y, with_ones(X), offset=offset).fit(disp=False, tol=1e-12)
    support.assert_within(model.posterior_.mean, peer.params, 1e-7 * peer.bse)
    allowed = NEWTON_ERROR * np.outer(peer.bse, peer.bse)
    support.assert_within(model.posterior_.cov, peer.cov_params(), allowed)
    assert np.isnan(model.log_evidence_)


@pytest.mark.parametrize("method", ["mackay", "em"])
@pytest.mark.parametrize(("shape", "rate"), [(0.0, 0.0), (2.0, 0.5)])
def test_ridge_equals_scikit_learn(method, shape, rate):
    X, y = support.regression(80, 12)
    peer = linear_model.BayesianRidge(
        alpha_1=shape, alpha_2=rate, lambda_1=shape, lambda_2=rate, fit_intercept=False, tol=1e-13
    ).fit(X, y)
    model = bf.BayesianRidge(
        prior_hyperprior=(shape, rate),
        noise_hyperprior=(shape, rate),
        fit_intercept=False,
        standardize=False,
        method=method,
    ).fit(X, y)
    error = support.EVIDENCE_ERROR
    precisions = model.prior_precision_, model.noise_precision_
    assert_allclose(precisions, [peer.lambda_, peer.alpha_], rtol=error)
    assert_allclose(model.posterior_.cov, peer.sigma_, atol=error * peer.sigma_.max())
    assert_allclose(model.predict(X, True), peer.predict(X, True), atol=error)
