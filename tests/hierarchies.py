"""Exact posteriors of hierarchical regressions in one or two columns, by sums over grids.

Given the prior variances everything is conjugate, so only they and the global scale need a grid.
The priors are SciPy's densities, and columns are taken as they are.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special, stats

STEP = 0.25
LOG_VARIANCES, LOG_SCALES = np.arange(-40, 24, STEP), np.arange(-16, 10, STEP / 2)


def correlated(rows, columns, effects, correlation=0.9, seed=0):
    """Neighbouring columns are correlated; `effects` are the first coefficients."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    for j in range(1, columns):
        X[:, j] = correlation * X[:, j - 1] + np.sqrt(1 - correlation**2) * X[:, j]
    return X + 0.5, 1 + X[:, : len(effects)] @ effects + rng.normal(size=rows)


@dataclass
class Exact:
    """The coefficients' moments and chance of being negative, and E log of each hyperparameter."""

    mean: np.ndarray
    std: np.ndarray
    negative: np.ndarray
    logs: dict
    log_evidence: float = np.nan


def _conjugate(X, y, penalties):
    """By row of penalties: the mean, its variances over σ², log|I + VXᵀX|, and the squares."""
    X, y = X - X.mean(axis=0), y - y.mean()
    precision = X.T @ X + penalties[:, :, None] * np.eye(X.shape[1])
    cov = np.linalg.inv(precision)
    means = cov @ (X.T @ y)
    log_determinant = np.linalg.slogdet(precision)[1] - np.log(penalties).sum(axis=1)
    return means, np.einsum("kjj->kj", cov), log_determinant, y @ y - means @ (X.T @ y)


def _mixed(masses, means, variances, negative, logs, log_evidence=np.nan):
    mean = masses @ means
    std = np.sqrt(masses @ (variances + (means - mean) ** 2))
    logs = {name: masses @ values for name, values in logs.items()}
    return Exact(mean, std, masses @ negative, logs, log_evidence)


def given_variances(X, y, variances, prior_masses, logs):
    """β ~ N(0, σ²·diag(v)) with p(σ²) ∝ 1/σ², where v is one of the rows of `variances`."""
    means, spreads, log_determinant, squares = _conjugate(X, y, 1 / variances)
    count = len(y) - 1
    constant = special.gammaln(count / 2) - np.log(len(y)) / 2
    scores = constant - (log_determinant + count * np.log(np.pi * squares)) / 2
    masses = prior_masses * np.exp(scores - scores.max())
    scales = np.sqrt(spreads * squares[:, None] / count)
    logs = logs | {"noise_sd": (np.log(squares / 2) - special.digamma(count / 2)) / 2}
    return _mixed(
        *(masses / masses.sum(), means, scales**2 * count / (count - 2)),
        *(special.stdtr(count, -means / scales), logs, np.log(masses.sum()) + scores.max()),
    )


def shrinkage(X, y, prior, hyperprior=None):
    rows, columns = X.shape
    shape, rate = hyperprior or (1, 1)
    log_scales, is_fixed = LOG_SCALES, prior == "student_t" and hyperprior is not None
    if is_fixed:
        log_scales, of_scale = np.log([rate]) / 2, np.ones(1)
    elif prior == "laplace" and hyperprior is None:
        of_scale = STEP * _of_log(stats.t(2, scale=(2 * columns) ** -0.5), log_scales)
    elif prior == "laplace":
        of_scale = STEP * _of_log(stats.gamma(shape, scale=1 / rate), -2 * log_scales)
    else:
        of_scale = STEP / 2 * _of_log(stats.halfcauchy(scale=(rows - 1) ** -0.5), log_scales)
    local = {
        "horseshoe": stats.betaprime(0.5, 0.5),
        "laplace": stats.expon(scale=2),
        "student_t": stats.invgamma(shape),
    }[prior]
    each = STEP * _of_log(local, LOG_VARIANCES - 2 * log_scales[:, None])
    second = each if columns == 2 else np.ones((len(each), 1))
    masses, moment = (((of_scale * f * each.T) @ second).ravel() for f in (1, log_scales))
    grid = np.stack(np.meshgrid(*[np.exp(LOG_VARIANCES)] * columns, indexing="ij"), axis=-1)
    logs = {} if is_fixed else {"global_scale": moment / np.maximum(masses, 1e-300)}
    return given_variances(X, y, grid.reshape(-1, columns), masses, logs)


def ridge(X, y, prior, noise):
    """Each precision is a number, or the (shape, rate) of its gamma prior."""
    grid = np.arange(-10, 8, 0.1)

    def axis(given):
        if np.isscalar(given):
            return np.log([given]), np.ones(1)
        return grid, _of_log(stats.gamma(given[0], scale=1 / given[1]), grid)

    (priors, of_prior), (noises, of_noise) = axis(prior), axis(noise)
    priors, noises = (each.ravel() for each in np.meshgrid(priors, noises, indexing="ij"))
    penalties = np.exp(priors - noises)[:, None] * np.ones(X.shape[1])
    means, spreads, log_determinant, squares = _conjugate(X, y, penalties)
    scores = ((len(y) - 1) * noises - log_determinant - np.exp(noises) * squares) / 2
    masses = np.outer(of_prior, of_noise).ravel() * np.exp(scores - scores.max())
    variances = spreads / np.exp(noises)[:, None]
    given = {"prior_precision": (prior, priors), "noise_precision": (noise, noises)}
    logs = {name: values for name, (each, values) in given.items() if not np.isscalar(each)}
    negative = special.ndtr(-means / np.sqrt(variances))
    return _mixed(masses / masses.sum(), means, variances, negative, logs)


def _of_log(distribution, logs):
    return np.exp(distribution.logpdf(np.exp(logs)) + logs)
