"""P(y = 1) = F(xᵀβ + offset), or softmax for more classes, with β ~ N(m₀, P⁻¹).

A learned precision αP₀ solves α = (d − α·tr P₀S)/(m − m₀)ᵀP₀(m − m₀). In `partial_fit`, the last
Gaussian is the next prior.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import block_diag
from scipy.optimize import brentq

from .approximate import Expansion, Gaussian, Likelihood, laplace, variational
from .arrays import (
    Array,
    as_matrix,
    as_vector,
    centre,
    column_scales,
    is_constant,
    prior_log_determinant,
    row_variances,
)
from .links import LOGIT, PROBIT, BinaryLikelihood, Link
from .posterior import Posterior, central_interval
from .softmax import SoftmaxLikelihood, log_probabilities

WEAK_PRIOR_SD = 2.5
STREAM_INTERCEPT_SD = 10.0
# A learned sd is at most ten times the weak one, and leaves half an effective parameter.
LEAST_MULTIPLIER, LEAST_EFFECTIVE = 0.01, 0.5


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


@dataclass(kw_only=True, eq=False)
class BayesianLogisticRegression:
    """Logistic or softmax regression. `tol` bounds the last step, in posterior sds.

    There is no method="auto". With more than two classes the prior must be proper, and only
    `predict_proba` predicts.
    """

    link: ClassVar[Link] = LOGIT
    fit_intercept: bool = True
    prior_mean: ArrayLike = 0.0
    prior_precision: ArrayLike = "weak"
    standardize: bool = True
    method: Literal["laplace", "variational"] = "laplace"
    tol: float = 1e-10
    prior_precision_: float | Array = field(init=False, repr=False)

    def fit(
        self,
        X: Array,
        y: NDArray[Any],
        sample_weight: Array | None = None,
        offset: Array | None = None,
    ) -> Self:
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        design = self._begin(X, np.unique(y), weights)
        likelihood = self._likelihood(design, y, weights, offset)
        if isinstance(self.prior_precision, str) and self.prior_precision == "evidence":
            self.prior_precision_ = self.prior_precision_ * self._learn(likelihood)
        return self._keep(self._solve(likelihood, self._prior(self.prior_precision_)))

    def partial_fit(
        self,
        X: Array,
        y: NDArray[Any],
        classes: ArrayLike = (),
        sample_weight: Array | None = None,
        offset: Array | None = None,
    ) -> Self:
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        if hasattr(self, "classes_"):
            prior, earlier = self._fit.gaussian, self.log_evidence_
        else:
            self._begin(X, np.unique(classes), weights)
            prior, earlier = self._prior(self.prior_precision_, STREAM_INTERCEPT_SD), 0.0
        likelihood = self._likelihood(self._design(X), y, weights, offset)
        return self._keep(self._solve(likelihood, prior), earlier)

    def predict_proba(
        self,
        X: Array,
        approximation: Literal["exact", "probit", "plugin"] = "exact",
        offset: Array | None = None,
    ) -> Array:
        if self._predictors > 1:
            cov = self._fit.cov if approximation == "exact" else None
            logs, masses = log_probabilities(self._design(X), self._fit.gaussian.mean, cov)
            return np.exp(logs) @ masses
        (mean, sd), link = self._linear_predictors(X, offset), self.link
        if approximation == "exact":
            return np.column_stack([link.average(-mean, sd), link.average(mean, sd)])
        if approximation == "probit":
            mean = mean / np.sqrt(1 + link.squared_slope * sd**2)
        return np.column_stack([link.probability(-mean), link.probability(mean)])

    def predict(self, X: Array, offset: Array | None = None) -> NDArray[Any]:
        return self.classes_[(self._linear_predictors(X, offset)[0] > 0).astype(np.intp)]

    def decision_function(self, X: Array, offset: Array | None = None) -> Array:
        log_proba = np.log(self.predict_proba(X, offset=offset))
        return log_proba[:, 1] - log_proba[:, 0]

    def predict_interval(self, X: Array, level: float = 0.95, offset: Array | None = None) -> Array:
        """Return the central interval of P(y = 1) for each row."""
        ends = central_interval(*self._linear_predictors(X, offset), np.inf, level)
        return self.link.probability(ends)

    def log_predictive_density(
        self, X: Array, y: NDArray[Any], offset: Array | None = None
    ) -> Array:
        """Return log p(yᵢ | xᵢ, data) for each row."""
        mean, sd = self._linear_predictors(X, offset)
        return np.log(self.link.average(np.where(y == self.classes_[1], mean, -mean), sd))

    def _begin(self, X: Array, classes: NDArray[Any], weights: Array) -> Array:
        """Fix the classes, the origin and the prior's precision, and return the design."""
        self.classes_, lead = classes, int(self.fit_intercept)
        self._predictors = 1 if len(classes) == 2 else len(classes)
        # The difference of two classes' coefficients has twice the variance of either.
        self._units = self.link.log_odds_per_unit if len(classes) == 2 else 2**0.5
        # Centring keeps H well conditioned, and a flat intercept is still flat after it.
        design = np.column_stack([np.ones((len(X), lead)), X])
        slopes = design[:, lead:]
        self._column_means = centre(slopes, weights) if lead else np.zeros(X.shape[1])
        spread = np.sqrt(np.einsum("i,ij,ij->j", weights, slopes, slopes) / weights.sum())
        slopes[:, is_constant(self._column_means, spread)] = 0
        self.prior_precision_ = self._prior_precision(X, weights, spread)
        return design

    def _prior_precision(self, X: Array, weights: Array, spread: Array) -> float | Array:
        if not isinstance(self.prior_precision, str):
            given = np.asarray(self.prior_precision, dtype=np.float64)
            return given if given.ndim else float(given)
        precision: float = (self._units / WEAK_PRIOR_SD) ** 2
        if not self.standardize:
            return precision
        # The sd of a rare dummy is so small that it would leave it with no prior at all.
        seen = X if weights.all() else X[weights > 0]
        low, high = seen.min(axis=0), seen.max(axis=0)
        two_valued = np.all((seen == low) | (seen == high), axis=0)
        two_valued &= ~is_constant(high, (high - low) / 2)
        scales: Array = np.where(two_valued, high - low, column_scales(self._column_means, spread))
        return precision * scales**2

    def _prior(self, precision: float | Array, intercept_sd: float = np.inf) -> Gaussian:
        columns, lead, count = len(self._column_means), int(self.fit_intercept), self._predictors
        slopes, own = as_matrix(precision, columns), (self._units / intercept_sd) ** 2
        joint = block_diag(*[own * np.eye(lead), slopes] * count)
        log_determinant = prior_log_determinant(slopes) + lead * np.log(own or 2 * np.pi)
        log_determinant *= count
        if count > 1 and lead and not own:
            # No data speak of the intercepts' sum, so any proper prior on it will do.
            joint[:: columns + 1, :: columns + 1] += 2 * np.pi / count
        mean = np.tile(np.pad(as_vector(self.prior_mean, columns), (lead, 0)), count)
        return Gaussian(mean, joint, log_determinant)

    def _likelihood(
        self, design: Array, y: NDArray[Any], weights: Array, offset: Array | None
    ) -> Likelihood:
        if self._predictors > 1:
            return SoftmaxLikelihood(design, 1.0 * (y[:, None] == self.classes_), weights)
        signs = np.where(y == self.classes_[1], 1.0, -1.0)
        return BinaryLikelihood(self.link, design, signs, weights, 0 if offset is None else offset)

    def _solve(self, likelihood: Likelihood, prior: Gaussian) -> Expansion:
        fit = laplace(likelihood, prior, np.zeros(len(prior.mean)), self.tol)
        if self.method == "laplace":
            return fit
        return variational(likelihood, prior, fit.gaussian, self.tol)

    def _learn(self, likelihood: Likelihood) -> float:
        """Return the multiplier of the weak precision: the nearest root of its equation."""
        columns, lead = len(self._column_means), int(self.fit_intercept)
        weak = np.tile(
            np.pad(as_vector(self.prior_precision_, columns), (lead, 0)), self._predictors
        )

        def rise(logarithm: float) -> float:
            multiplier = np.exp(logarithm)
            prior = self._prior(multiplier * self.prior_precision_)
            fit = self._solve(likelihood, prior)
            effective = columns * self._predictors - multiplier * weak @ np.diag(fit.cov)
            squares = max(
                multiplier * weak @ (fit.gaussian.mean - prior.mean) ** 2, LEAST_EFFECTIVE
            )
            return float(np.log(max(effective / squares, LEAST_MULTIPLIER / multiplier)))

        near, direction = 0.0, np.sign(rise(0.0))
        while np.sign(rise(near + direction)) == direction:
            near += direction
        return float(np.exp(brentq(rise, near, near + direction, xtol=1e-7)))

    def _keep(self, fit: Expansion, earlier_evidence: float = 0.0) -> Self:
        self._fit, self.log_evidence_ = fit, earlier_evidence + fit.log_evidence
        count, lead = self._predictors, int(self.fit_intercept)
        width = lead + len(self._column_means)
        shift = np.eye(width)
        shift[:lead, lead:] = -self._column_means
        to_user = block_diag(*[shift] * count)
        if count > 1 and lead:
            to_user[::width] -= to_user[::width].mean(axis=0)
        self.posterior_ = Posterior(to_user @ fit.gaussian.mean, to_user @ fit.cov @ to_user.T)
        by_class = self.posterior_.mean.reshape(count, width)
        self.coef_ = by_class[:, lead:]
        self.intercept_ = by_class[:, 0] if lead else np.zeros(count)
        return self

    def _design(self, X: Array) -> Array:
        return np.column_stack([np.ones((len(X), int(self.fit_intercept))), X - self._column_means])

    def _linear_predictors(self, X: Array, offset: Array | None) -> tuple[Array, Array]:
        """Return the posterior mean and sd of each row's η."""
        rows = self._design(X)
        mean = rows @ self._fit.gaussian.mean + (0.0 if offset is None else offset)
        return mean, np.sqrt(row_variances(rows, self._fit.cov))


class BayesianProbitRegression(BayesianLogisticRegression):
    """The same for two classes, with Φ in place of σ."""

    link = PROBIT
