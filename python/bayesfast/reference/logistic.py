"""P(y = 1) = σ(xᵀβ + offset), β ~ N(m₀, P⁻¹), in the Laplace approximation β | y ~ N(β̂, H⁻¹).

    gradient = Xᵀ(y − p) − P(β − m₀),   H = P + Xᵀdiag(p(1 − p))X
    log evidence ≈ log p(y | β̂) + log p(β̂) + (d/2)·log 2π − ½·log|H|

Newton's method finds the mode β̂.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, ndtr

from .arrays import (
    Array,
    as_matrix,
    as_vector,
    centre,
    column_scales,
    is_constant,
    prior_log_determinant,
    row_variances,
    solve,
)
from .posterior import Posterior, central_interval

WEAK_PRIOR_SD = 2.5


def logistic_log_posterior(
    X: Array,
    y: Array,
    prior_precision: ArrayLike = 0.0,
    prior_mean: ArrayLike = 0.0,
    sample_weight: Array | None = None,
    offset: Array | None = None,
) -> Callable[[Array], float]:
    """Return β ↦ log p(y | β) − ½(β − m₀)ᵀP(β − m₀), for y in {0, 1}.

    X is taken as it is: for an intercept, add a column of ones with a precision of 0.
    """
    precision, mean = as_matrix(prior_precision, X.shape[1]), as_vector(prior_mean, X.shape[1])
    weights = np.ones(len(y)) if sample_weight is None else sample_weight
    signs = 1.0 - 2.0 * y

    def log_posterior(coef: Array) -> float:
        logits = X @ coef if offset is None else X @ coef + offset
        shift = coef - mean
        return -float(weights @ np.logaddexp(0, signs * logits) + shift @ precision @ shift / 2)

    return log_posterior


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


@dataclass(kw_only=True, eq=False)
class BayesianLogisticRegression:
    """Two-class logistic regression. `tol` bounds the last Newton step, in posterior sds."""

    fit_intercept: bool = True
    prior_mean: ArrayLike = 0.0
    prior_precision: ArrayLike = "weak"
    standardize: bool = True
    method: Literal["laplace"] = "laplace"
    tol: float = 1e-10
    max_iter: int = 200

    def fit(
        self,
        X: Array,
        y: NDArray[Any],
        sample_weight: Array | None = None,
        offset: Array | None = None,
    ) -> Self:
        self.classes_ = np.unique(y)
        events = (y == self.classes_[1]).astype(np.float64)
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        columns, lead = X.shape[1], int(self.fit_intercept)

        # Centring keeps H well conditioned, and a flat intercept is still flat after it.
        design = np.column_stack([np.ones((len(X), lead)), X])
        slopes = design[:, lead:]
        self._column_means = centre(slopes, weights) if lead else np.zeros(columns)
        spread = np.sqrt(np.einsum("i,ij,ij->j", weights, slopes, slopes) / weights.sum())
        slopes[:, is_constant(self._column_means, spread)] = 0

        self.prior_precision_ = self._prior_precision(X, weights, spread)
        slope_precision = as_matrix(self.prior_precision_, columns)
        precision = np.pad(slope_precision, (lead, 0))
        prior_mean = np.pad(as_vector(self.prior_mean, columns), (lead, 0))
        log_posterior = logistic_log_posterior(
            design, events, precision, prior_mean, weights, offset
        )

        def derivatives(coef: Array) -> tuple[Array, Array]:
            logits = design @ coef if offset is None else design @ coef + offset
            success, failure = expit(logits), expit(-logits)
            residuals = weights * np.where(events, failure, -success)
            weighted = design * np.sqrt(weights * success * failure)[:, None]
            gradient = design.T @ residuals - precision @ (coef - prior_mean)
            return gradient, precision + weighted.T @ weighted

        self._centred, log_determinant = self._newton(log_posterior, derivatives, columns + lead)
        volume = prior_log_determinant(slope_precision) + lead * np.log(2 * np.pi) - log_determinant
        self.log_evidence_ = log_posterior(self._centred.mean) + float(volume) / 2
        self.posterior_ = self._centred.uncentred(self._column_means) if lead else self._centred
        self.coef_ = self.posterior_.mean[None, lead:]
        self.intercept_ = self.posterior_.mean[:1] if lead else np.zeros(1)
        return self

    def _prior_precision(self, X: Array, weights: Array, spread: Array) -> float | Array:
        if not isinstance(self.prior_precision, str):
            given = np.asarray(self.prior_precision, dtype=np.float64)
            return given if given.ndim else float(given)
        precision = {"weak": WEAK_PRIOR_SD**-2}[self.prior_precision]
        if not self.standardize:
            return precision
        # The sd of a rare dummy is so small that it would leave it with no prior at all.
        seen = X if weights.all() else X[weights > 0]
        low, high = seen.min(axis=0), seen.max(axis=0)
        two_valued = np.all((seen == low) | (seen == high), axis=0)
        two_valued &= ~is_constant(high, (high - low) / 2)
        scales: Array = np.where(two_valued, high - low, column_scales(self._column_means, spread))
        return precision * scales**2

    def _newton(
        self,
        log_posterior: Callable[[Array], float],
        derivatives: Callable[[Array], tuple[Array, Array]],
        size: int,
    ) -> tuple[Posterior, float]:
        """Return N(β̂, H⁻¹) and log|H|."""
        coef = np.zeros(size)
        value = log_posterior(coef)
        self.n_iter_ = 0
        while True:
            gradient, hessian = derivatives(coef)
            step, cov, log_determinant = solve(hessian, gradient)
            if gradient @ step <= self.tol**2 or self.n_iter_ == self.max_iter:
                return Posterior(coef, cov), log_determinant
            # Near the mode the gain is below the rounding of the value, hence the slack.
            while (trial := log_posterior(coef + step)) < value - 1e-12 * abs(value):
                step = step / 2
            coef, value = coef + step, trial
            self.n_iter_ += 1

    def predict_proba(
        self,
        X: Array,
        approximation: Literal["exact", "probit", "plugin"] = "exact",
        offset: Array | None = None,
    ) -> Array:
        mean, sd = self._logits(X, offset)
        if approximation == "exact":
            return np.column_stack([expected_sigmoid(-mean, sd), expected_sigmoid(mean, sd)])
        if approximation == "probit":
            mean = mean / np.sqrt(1 + np.pi * sd**2 / 8)
        return np.column_stack([expit(-mean), expit(mean)])

    def predict(self, X: Array, offset: Array | None = None) -> NDArray[Any]:
        return self.classes_[(self._logits(X, offset)[0] > 0).astype(np.intp)]

    def decision_function(self, X: Array, offset: Array | None = None) -> Array:
        log_proba = np.log(self.predict_proba(X, offset=offset))
        return log_proba[:, 1] - log_proba[:, 0]

    def predict_interval(self, X: Array, level: float = 0.95, offset: Array | None = None) -> Array:
        """Return the central interval of P(y = 1) for each row."""
        return expit(central_interval(*self._logits(X, offset), np.inf, level))

    def log_predictive_density(
        self, X: Array, y: NDArray[Any], offset: Array | None = None
    ) -> Array:
        """Return log p(yᵢ | xᵢ, data) for each row."""
        mean, sd = self._logits(X, offset)
        return np.log(expected_sigmoid(np.where(y == self.classes_[1], mean, -mean), sd))

    def _logits(self, X: Array, offset: Array | None) -> tuple[Array, Array]:
        """Return the posterior mean and sd of each row's logit."""
        rows = np.column_stack([np.ones((len(X), int(self.fit_intercept))), X - self._column_means])
        mean = rows @ self._centred.mean + (0.0 if offset is None else offset)
        return mean, np.sqrt(row_variances(rows, self._centred.cov))
