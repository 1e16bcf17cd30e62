"""ℓ = Σ wᵢ·log F(tᵢ) with margins tᵢ = ±ηᵢ, for F = σ or Φ.

logit:   slope σ(−t),          curvature σ(t)σ(−t)
probit:  slope r = φ(t)/Φ(t),  curvature r(r + t)
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import erfcx, expit, log_expit, log_ndtr, ndtr

from .arrays import Array, row_variances


@dataclass(frozen=True)
class Link:
    probability: Callable[[Array], Array]
    log_probability: Callable[[Array], Array]
    derivatives: Callable[[Array], tuple[Array, Array]]
    average: Callable[[Array, Array], Array]
    log_odds_per_unit: float
    # F(s) is near Φ(s·√this).
    squared_slope: float


def expected_sigmoid(mean: Array, sd: Array) -> Array:
    """Return ∫σ(s)·N(s; mean, sd²) ds by the trapezoid rule.

    It is P(mean + sd·Z + L > 0) for a normal Z and a logistic L. Integrating over the narrower
    of the two leaves a smooth integrand, on which the rule is exact to rounding.
    """
    nodes, spacing = np.linspace(-40, 40, 161, retstep=True)
    normal = np.exp(-(nodes**2) / 2) / np.sqrt(2 * np.pi)
    logistic = expit(nodes) * expit(-nodes)
    narrow = sd <= 1
    integral = np.empty(len(mean))
    integral[narrow] = expit(mean[narrow, None] + sd[narrow, None] * nodes) @ normal
    integral[~narrow] = ndtr((mean[~narrow, None] + nodes) / sd[~narrow, None]) @ logistic
    return integral * float(spacing)


def _logit_derivatives(margins: Array) -> tuple[Array, Array]:
    wrong = expit(-margins)
    return wrong, wrong * expit(margins)


def _probit_derivatives(margins: Array) -> tuple[Array, Array]:
    ratio = np.sqrt(2 / np.pi) / erfcx(-margins / np.sqrt(2))
    return ratio, ratio * (ratio + margins)


def _expected_ndtr(mean: Array, sd: Array) -> Array:
    return ndtr(mean / np.sqrt(1 + sd**2))


LOGIT = Link(expit, log_expit, _logit_derivatives, expected_sigmoid, 1.0, np.pi / 8)
PROBIT = Link(ndtr, log_ndtr, _probit_derivatives, _expected_ndtr, 1.6, 1.0)


@dataclass(frozen=True)
class BinaryLikelihood:
    link: Link
    design: Array
    signs: Array
    weights: Array
    offset: Array | float

    def __call__(self, mean: Array, cov: Array | None) -> tuple[float, Array, Array]:
        """Return ℓ, its gradient and its negated Hessian: at `mean`, or averaged about it."""
        margins, masses = (self.signs * (self.design @ mean + self.offset))[:, None], np.ones(1)
        if cov is not None:
            sd = np.sqrt(row_variances(self.design, cov))
            # The trapezoid rule, fine enough for both the Gaussian and the link's bend.
            nodes = np.linspace(-7, 7, 21 + int(20 * sd.max()))
            masses = np.exp(-(nodes**2) / 2)
            margins, masses = margins + sd[:, None] * nodes, masses / masses.sum()
        slopes, curvatures = (terms @ masses for terms in self.link.derivatives(margins))
        weighted = self.design * np.sqrt(self.weights * curvatures)[:, None]
        value = float(self.weights @ self.link.log_probability(margins) @ masses)
        return value, self.design.T @ (self.weights * self.signs * slopes), weighted.T @ weighted
