"""Gaussians N(m, H⁻¹) for a log-concave likelihood ℓ under the prior N(m₀, P⁻¹).

    ∇ℓ − P(m − m₀) = 0,   H = P − ∇²ℓ

Laplace takes the derivatives at m. The variational fit averages them over the Gaussian itself,
which maximises the bound E[ℓ] + E[log prior] + entropy.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from .arrays import Array, solve

Likelihood: TypeAlias = Callable[[Array, Array | None], tuple[float, Array, Array]]


@dataclass(frozen=True)
class Gaussian:
    """A prior or a fit. A flat direction adds log 2π to `log_determinant`, for a density of 1."""

    mean: Array
    precision: Array
    log_determinant: float


@dataclass(frozen=True)
class Expansion:
    gaussian: Gaussian
    cov: Array
    log_evidence: float


def log_joint(
    likelihood: Likelihood, prior: Gaussian, mean: Array, cov: Array | None = None
) -> tuple[float, Array, Array]:
    """Return ℓ plus the prior's exponent, its gradient and H: at `mean`, or averaged."""
    value, gradient, hessian = likelihood(mean, cov)
    pull = prior.precision @ (mean - prior.mean)
    spread = 0.0 if cov is None else np.sum(prior.precision * cov)
    value -= float(pull @ (mean - prior.mean) + spread) / 2
    return value, gradient - pull, hessian + prior.precision


def laplace(likelihood: Likelihood, prior: Gaussian, mean: Array, tol: float) -> Expansion:
    """Newton's method from `mean`, until a step is under `tol` posterior sds."""
    value, gradient, hessian = log_joint(likelihood, prior, mean)
    for _ in range(200):
        step, cov, log_determinant = solve(hessian, gradient)
        if gradient @ step <= tol**2:
            break
        # Near the mode the gain is below the rounding of the value, hence the slack.
        while (trial := log_joint(likelihood, prior, mean + step))[0] < value - 1e-12 * abs(value):
            step = step / 2
        mean, (value, gradient, hessian) = mean + step, trial
    evidence = value + (prior.log_determinant - log_determinant) / 2
    return Expansion(Gaussian(mean, hessian, log_determinant), cov, evidence)


def variational(likelihood: Likelihood, prior: Gaussian, start: Gaussian, tol: float) -> Expansion:
    """Damped steps to the fixed point, until the next is under `tol` posterior sds."""

    def visit(mean: Array, precision: Array) -> tuple[Expansion, Array, Array]:
        _, cov, log_determinant = solve(precision, mean)
        value, gradient, hessian = log_joint(likelihood, prior, mean, cov)
        bound = value + (len(mean) + prior.log_determinant - log_determinant) / 2
        fit = Expansion(Gaussian(mean, precision, log_determinant), cov, bound)
        return fit, gradient, hessian - precision

    (fit, gradient, change), share = visit(start.mean, start.precision), 0.5
    while share > 1e-6:
        relative = fit.cov @ change
        if gradient @ fit.cov @ gradient + np.sum(relative * relative.T) / 2 <= tol**2:
            break
        precision = fit.gaussian.precision + share * change
        trial = visit(fit.gaussian.mean + share * solve(precision, gradient)[0], precision)
        if trial[0].log_evidence > fit.log_evidence:
            (fit, gradient, change), share = trial, min(0.8, 1.5 * share)
        else:
            share /= 2
    return fit
