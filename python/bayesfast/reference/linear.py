"""y ~ N(Xβ, I/γ), β | γ ~ N(m₀, (γΛ₀)⁻¹), γ ~ Gamma(a₀, b₀): the normal-gamma model.

    Λₙ = Λ₀ + XᵀX                  aₙ = a₀ + (n − flat directions of Λ₀)/2
    mₙ = m₀ + Λₙ⁻¹Xᵀ(y − Xm₀)      bₙ = b₀ + ½[‖y − Xmₙ‖² + (mₙ − m₀)ᵀΛ₀(mₙ − m₀)]

β is Student-t with 2aₙ degrees of freedom and scale matrix (bₙ/aₙ)Λₙ⁻¹.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, logsumexp, softmax

from .arrays import Array, as_matrix, flat_directions, prior_log_determinant, solve
from .moments import Moments
from .regressor import Regressor, Solution

# The sd, in sds of y, of a standardised direction that the data leave open.
OPEN_DIRECTION_SD = 2.5
SIGNAL_TO_NOISE_GRID = np.geomspace(1e-3, 1e3, 57)


@dataclass(kw_only=True, eq=False)
class BayesianLinearRegression(Regressor[Solution]):
    """Linear regression with unknown noise. `prior_strength` is Λ₀, `noise_prior` is (a₀, b₀)."""

    prior_strength: ArrayLike = "auto"
    noise_prior: tuple[float, float] | None = None

    @property
    def _lets_noise_vanish(self) -> bool:
        return isinstance(self.prior_strength, str) and (self.noise_prior or (0, 0))[1] == 0

    def _solve(self, moments: Moments, prior_mean: Array) -> Solution:
        noise_prior = self.noise_prior or (0.0, 0.0)
        if isinstance(self.prior_strength, str):
            return _automatic(moments, prior_mean, noise_prior)
        strength = as_matrix(self.prior_strength, len(prior_mean))
        return _conjugate(moments, prior_mean, strength, noise_prior)


def _conjugate(
    moments: Moments, prior_mean: Array, strength: Array, noise_prior: tuple[float, float]
) -> Solution:
    prior_shape, prior_rate = noise_prior
    shift, inverse, log_determinant = solve(strength + moments.gram, moments.score(prior_mean))
    coef = prior_mean + shift
    shape = prior_shape + (moments.count - flat_directions(strength)) / 2
    rate = prior_rate + (moments.residual_sum(coef) + float(shift @ strength @ shift)) / 2

    log_evidence = moments.log_evidence_constant + gammaln(shape) - shape * np.log(rate)
    log_evidence += (prior_log_determinant(strength) - log_determinant) / 2
    # An improper noise prior has no normalising constant, and is taken at unit density.
    if prior_shape > 0 and prior_rate > 0:
        log_evidence += prior_shape * np.log(prior_rate) - gammaln(prior_shape)
    return Solution(coef, rate / shape * inverse, rate / shape, 2 * shape, float(log_evidence))


def _automatic(moments: Moments, prior_mean: Array, noise_prior: tuple[float, float]) -> Solution:
    """Least squares of least standardised norm, with a weak prior on what it leaves open."""
    prior_shape, prior_rate = noise_prior
    eigenvalues, axes, open_axes = moments.principal_axes()
    if moments.count - len(eigenvalues) < 1 - 1e-9:  # weights may sum to a hair under a count
        return _mixture(moments, prior_mean, noise_prior)

    df = moments.count - len(eigenvalues) + 2 * prior_shape
    inverse = (axes / eigenvalues) @ axes.T
    coef = prior_mean + inverse @ moments.score(prior_mean)
    noise = (moments.residual_sum(coef) + 2 * prior_rate) / df
    open_variance = (OPEN_DIRECTION_SD * moments.response_scale) ** 2
    scale_matrix = noise * inverse + open_variance * open_axes @ open_axes.T
    return Solution(coef, scale_matrix, noise, df, np.nan)


def _mixture(moments: Moments, prior_mean: Array, noise_prior: tuple[float, float]) -> Solution:
    """Average over Λ₀ = (d/r²)·I on standardised columns, with 1/√(1 + r²/c) uniform."""
    ratios = SIGNAL_TO_NOISE_GRID
    columns = max(moments.varying.sum(), 1)
    strength = columns * np.diag(moments.scales**2)
    parts = [_conjugate(moments, prior_mean, strength / ratio**2, noise_prior) for ratio in ratios]

    log_joint = log_ratio_masses(columns, moments.count) + [part.log_evidence for part in parts]
    weights = softmax(log_joint)

    df = parts[0].df
    coefs = np.array([part.coef for part in parts])
    coef = weights @ coefs
    between = (coefs - coef).T * weights @ (coefs - coef)
    # The widest parts make the tails, so each counts in proportion to its standardised trace.
    matrices = np.array([part.scale_matrix for part in parts])
    traces = np.einsum("kjj,j->k", matrices, moments.varying * moments.scales**2)
    within = np.average(matrices, axis=0, weights=weights * (traces if traces.any() else 1))
    noise = float(weights @ [part.noise_scale_squared for part in parts])
    return Solution(coef, within + between, noise, df, float(logsumexp(log_joint)))


def log_ratio_masses(columns: float, count: float) -> Array:
    """The log prior mass of each r in the grid, which is even in log r; c is d/n, within [1, 4]."""
    ratios = SIGNAL_TO_NOISE_GRID
    odds = ratios**2 / np.clip(columns / count, 1, 4)
    masses: Array = np.log(ratios[1] / ratios[0]) * odds / (1 + odds) ** 1.5
    return np.log(masses)
