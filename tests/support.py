"""Data and assertions that several test files share."""

import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_less
from scipy.special import expit
from sklearn.base import is_classifier

import bayesfast as bf
from bayesfast import _core

ROOT = Path(__file__).resolve().parents[1]
OUTSIDE_DATA = ROOT.parent / "shared" / "data"
EPSILON = np.finfo(np.float64).eps
# Standard errors allowed to a Monte Carlo estimate: a false alarm in about a million comparisons.
SIGMAS = 5.0
# The default `tol` of the iterative fits is what limits their agreement with anything else.
EVIDENCE_ERROR, NEWTON_ERROR = 1e-6, 5e-5

Laplace = partial(bf.BayesianLogisticRegression, method="laplace")
REGRESSORS = [
    pytest.param(bf.BayesianLinearRegression, id="linear"),
    pytest.param(bf.BayesianRidge, id="ridge"),
]
ESTIMATORS = [*REGRESSORS, pytest.param(Laplace, id="laplace")]
SAMPLERS = ["random_walk", "independence", "hamiltonian", "subsampling"]
UNIT_PRECISIONS = {"prior_precision": 1, "noise_precision": 1, "fit_intercept": False}
SEPARATED = np.array([[-2.0], [-1], [0], [0], [1], [2]]), np.array([0, 0, 0, 1, 1, 1])


def outside_data(name):
    path = OUTSIDE_DATA / f"{name}.json"
    if not path.exists():
        pytest.skip(f"the published answers are not at {path}")
    return json.loads(path.read_text())


def regression(rows=60, columns=3, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(0.5, 1.0, (rows, columns))
    return X, 1 + X @ rng.normal(0, 2 / np.sqrt(columns), columns) + rng.normal(size=rows)


def labels(log_odds, rng):
    return (rng.random(len(log_odds)) < expit(log_odds)).astype(np.float64)


def classification(rows=200, columns=3, seed=0, intercept=0.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    return X, labels(intercept + X @ rng.normal(0, 1 / np.sqrt(columns), columns), rng)


def several_classes(rows, columns, classes, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    logits = X @ rng.normal(0, 1 / np.sqrt(columns), (columns, classes))
    return X, np.argmax(logits + rng.gumbel(size=logits.shape), axis=1)


def data_for(model, rows=200, columns=3, seed=0):
    return (classification if is_classifier(model) else regression)(rows, columns, seed)


def with_ones(X):
    return np.column_stack([np.ones(len(X)), X])


def outputs(model, X):
    """The posterior and some predictions in one vector, for comparisons bit for bit."""
    posterior = model.posterior_
    parts = [posterior.mean, posterior.cov, model.predict_interval(X), model.log_evidence_]
    if is_classifier(model):
        parts.append(model.predict_proba(X))
    return np.concatenate([np.ravel(part) for part in [*parts, posterior.sample(3, 0)]])


def run_python(code, **environment):
    """The standard output of a fresh interpreter. The time limit only guards against a hang."""
    command, environment = [sys.executable, "-c", code], os.environ | environment
    done = subprocess.run(
        command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def assert_within(actual, expected, allowed, what=""):
    """Like assert_allclose, with an absolute tolerance for each entry."""
    assert np.shape(actual) == np.shape(expected), what
    assert np.isfinite(actual).all(), what
    excess = np.abs(np.subtract(actual, expected)) / allowed
    assert excess.max() <= 1, f"{what}: off by {excess.max():.3g} times the tolerance"


def scales_of(posterior):
    return getattr(posterior, "scale", posterior.std)


def rounding_error(expected):
    """What the normal equations lose: ε times the condition number of the scaled posterior."""
    correlation = expected.scale_matrix / np.outer(expected.scale, expected.scale)
    eigenvalues = np.linalg.eigvalsh(correlation)
    return 1e3 * EPSILON * (len(correlation) + eigenvalues[-1] / abs(eigenvalues[0]))


def assert_same_posterior(actual, expected, error):
    """Errors are measured in posterior scales, so that units do not matter."""
    scale = scales_of(expected)
    reach = error * scale * (1 + np.abs(expected.mean / scale).max())
    assert_within(actual.mean, expected.mean, reach, "mean")
    assert_allclose(getattr(actual, "df", np.inf), getattr(expected, "df", np.inf), rtol=1e-11)
    assert_allclose(scales_of(actual), scale, rtol=error)
    assert_allclose(actual.std, expected.std, rtol=10 * error)
    assert_within(actual.interval(0.8), expected.interval(0.8), 10 * reach[:, None], "interval")
    if np.isfinite(expected.std).all():
        allowed = 10 * error * np.outer(expected.std, expected.std)
        assert_within(actual.cov, expected.cov, allowed, "cov")


def assert_same_evidence(actual, expected, error):
    assert_allclose(actual.log_evidence_, expected.log_evidence_, rtol=error, atol=100 * error)


def assert_same_regression(actual, expected, X, y, error, form=np.asarray):
    """Every output of a regressor. `form` turns X into what `actual` was fitted on."""
    assert_same_posterior(actual.posterior_, expected.posterior_, error)
    assert_same_evidence(actual, expected, error)
    rows, (mean, std) = form(X), expected.predict(X, return_std=True)
    width = np.ptp(expected.predict_interval(X, 0.5), axis=1)
    reach = 10 * error * (width + np.abs(mean).max())
    assert_within(actual.predict(rows), mean, reach, "predict")
    assert_within(actual.predict(rows, return_std=True)[0], mean, reach, "mean beside std")
    assert_allclose(actual.predict(rows, return_std=True)[1], std, rtol=10 * error)
    if np.isfinite(std).all():
        joint = [actual.predict(rows, return_cov=True)[1], expected.predict(X, return_cov=True)[1]]
        assert_within(*joint, 10 * error * np.outer(std, std), "return_cov")
    for kind in ("observation", "mean"):
        ends = actual.predict_interval(rows, 0.8, kind), expected.predict_interval(X, 0.8, kind)
        assert_within(*ends, 10 * reach[:, None], kind)
    allowed = 10 * reach / width * (1 + np.abs(y - mean) / width) ** 2
    densities = actual.log_predictive_density(rows, y), expected.log_predictive_density(X, y)
    assert_within(*densities, allowed, "log_predictive_density")


def assert_same_classification(actual, expected, X, y, error, form=np.asarray, offset=None):
    """Every output of a classifier that involves no random numbers."""
    assert_same_posterior(actual.posterior_, expected.posterior_, error)
    assert_same_evidence(actual, expected, error)
    rows, allowed = form(X), error + 1e-6  # the exact predictive is promised to 1e-6
    for approximation in ("exact", "probit", "plugin"):
        assert_within(
            actual.predict_proba(rows, approximation, offset=offset),
            expected.predict_proba(X, approximation, offset=offset),
            allowed,
            approximation,
        )
    ends = actual.predict_interval(rows, 0.8, offset), expected.predict_interval(X, 0.8, offset)
    assert_within(*ends, 10 * error, "predict_interval")
    chance = expected.predict_proba(X, offset=offset)[:, 1]
    assert_within(expit(actual.decision_function(rows, offset)), chance, allowed, "decision")
    observed = np.where(y == expected.classes_[1], chance, 1 - chance)
    assert_within(np.exp(actual.log_predictive_density(rows, y, offset)), observed, allowed)
    clear = np.abs(chance - 0.5) > allowed
    assert (actual.predict(rows, offset) == expected.predict(X, offset))[clear].all()


def assert_same_model(actual, expected, X, y, error, form=np.asarray):
    compare = assert_same_classification if is_classifier(actual) else assert_same_regression
    compare(actual, expected, X, y, error, form)


def assert_independent_draws(draws, mean, cov):
    """The first two moments of independent draws, within their own standard errors."""
    deviations = draws - mean
    products = deviations[:, :, None] * deviations[:, None, :]
    for values, expected in [(deviations, np.zeros_like(mean)), (products, cov)]:
        allowed = SIGMAS * values.std(axis=0) / np.sqrt(len(draws))
        assert_within(values.mean(axis=0), expected, allowed)


def chain_average(values):
    """The mean of a (chain, draw, p) array, and its Monte Carlo standard error."""
    values = np.ascontiguousarray(values, np.float64)
    return values.mean(axis=(0, 1)), _core.diagnose(values)["mcse"]


def moment_errors(draws, mean, std, slack=0.0):
    """Errors of the mean and variance, in standard errors. `slack` is the answer's, in sds."""
    standardised = (draws - mean) / std
    (first, first_error), (second, second_error) = map(
        chain_average, [standardised, standardised**2]
    )
    return np.abs(
        [first / np.hypot(first_error, slack), (second - 1) / np.hypot(second_error, 2 * slack)]
    )


def marginal_errors(draws, exact):
    """Errors of the mean, variance and 1% and 99% quantiles against quadrature, likewise."""
    errors = list(moment_errors(draws, exact.mean, exact.std))
    for level in (0.01, 0.99):
        share, error = chain_average(draws < exact.quantile(level))
        binomial = np.sqrt(level * (1 - level) / draws[..., 0].size)
        errors.append(np.abs(share - level) / np.fmax(error, binomial))
    return np.array(errors)


def assert_moments(draws, mean, std, slack=0.0):
    assert_array_less(moment_errors(draws, mean, std, slack), SIGMAS)


def assert_converged(posterior):
    assert posterior.r_hat.max() <= 1.01
    assert min(posterior.ess_bulk.min(), posterior.ess_tail.min()) >= 100 * len(posterior.draws)
