"""Fitting and prediction for the regressors whose posterior has a closed form."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from operator import is_
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from .. import _arguments as check
from .. import _core
from .._arguments import Floats, RandomState
from .._base import Estimator
from .._input import Schema, learn_schema, read_finite_vector, read_vector, read_weights
from .._posterior import GaussianPosterior
from .fitted import LinearFit


class LinearEstimator(RegressorMixin, Estimator[LinearFit], ABC):  # type: ignore[misc]
    _fitted_type = LinearFit
    _drops_first_level: ClassVar[bool]
    _get_arguments: ClassVar[Callable[[Any], tuple[object, ...]]]

    fit_intercept: bool
    forgetting: float
    prior_mean: ArrayLike

    @abstractmethod
    def _settings(
        self, common: tuple[int, bool, float, float | Floats]
    ) -> _core.LinearSettings: ...

    def fit(self, X: object, y: object, sample_weight: object = None) -> Self:
        """Fit the posterior, forgetting any earlier data.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, d)
        y : array-like of shape (n,)
        sample_weight : array-like of shape (n,), optional
            Weights count rows: weight 2 is the row twice.
        """
        fit = self._start(X, y, sample_weight, all_rows=True)
        fit.solve()
        self._fitted = fit
        return self

    def partial_fit(self, X: object, y: object, sample_weight: object = None) -> Self:
        """Add rows, at O(d²) each. The result equals that of `fit` on all rows so far.

        The posterior is worked out when it is next asked for. Under a proper prior that is given
        in full, X may have no rows, and the posterior is then the prior.
        """
        fit = self._fitted
        if fit is None:
            self._fitted = self._start(X, y, sample_weight, all_rows=False)
            return self
        arguments = type(self)._get_arguments(self)
        if not all(map(is_, arguments, fit.arguments)):
            fit = self._with_arguments(fit, arguments)
        matrix = fit.schema.read(X, type(self).__name__)
        weights = None if sample_weight is None else read_weights(sample_weight, matrix)
        fit.model.update(matrix, read_vector(y, "y"), weights)
        self._fitted = fit
        return self

    def predict(self, X: object, return_std: bool = False, return_cov: bool = False) -> Any:
        """The predictive mean of each row, of shape (n,).

        With ``return_std``, also the standard deviation of a new observation, noise included; with
        ``return_cov``, the (n, n) covariance of new observations instead.
        """
        fit = self._fit
        matrix, (result, posterior) = self._read(X, fit), fit.solve()
        gaussian, noise_variance = posterior._gaussian, result.noise_scale**2
        if return_std and return_cov:
            raise ValueError("Ask for return_std or return_cov, not both.")
        if return_std:
            factor = math.sqrt(posterior._inflation)
            return tuple(gaussian.predict_with_scale(matrix, noise_variance, factor))
        if return_cov:
            joint = gaussian.joint(matrix)
            joint[np.diag_indices_from(joint)] += noise_variance
            return gaussian.predict(matrix), posterior._inflated(joint)
        return gaussian.predict(matrix)

    def predict_interval(self, X: object, level: float = 0.95, kind: str = "observation") -> Floats:
        """Central intervals, of shape (n, 2), for a new "observation" or for its "mean"."""
        fit = self._fit
        matrix, (result, posterior) = self._read(X, fit), fit.solve()
        noisy = check.choice(kind, "kind", "observation", "mean") == "observation"
        noise_variance, quantile = noisy * result.noise_scale**2, posterior._quantile(level)
        mean, reach = posterior._gaussian.predict_with_scale(matrix, noise_variance, quantile)
        return np.column_stack([mean - reach, mean + reach])

    def sample_y(self, X: object, n_samples: int = 1, random_state: RandomState = None) -> Floats:
        """Joint draws of new observations, of shape (n, n_samples)."""
        fit, rng = self._fit, check.generator(random_state)
        matrix, (result, posterior) = self._read(X, fit), fit.solve()
        draws, noise_factors = posterior._draw(check.count(n_samples, "n_samples"), rng)
        means = _core.predict_draws(draws, matrix)
        means += rng.normal(0.0, result.noise_scale * np.ravel(noise_factors), means.shape)
        return means

    def log_predictive_density(self, X: object, y: object) -> Floats:
        """The log density of each new observation under the predictive, of shape (n,)."""
        fit = self._fit
        matrix, (result, posterior) = self._read(X, fit), fit.solve()
        observed = read_finite_vector(y, "y", matrix)
        mean, scale = posterior._gaussian.predict_with_scale(matrix, result.noise_scale**2, 1.0)
        return posterior._log_density((observed - mean) / scale) - np.log(scale)

    @property
    def posterior_(self) -> GaussianPosterior:
        """The posterior of the intercept and the coefficients."""
        return self._fit.solve()[1]

    @property
    def coef_(self) -> Floats:
        """The coefficients' posterior means."""
        posterior = self.posterior_
        return posterior.mean[posterior._has_intercept :]

    @property
    def intercept_(self) -> float:
        """The intercept's posterior mean, or 0 if there is none."""
        posterior = self.posterior_
        return float(posterior.mean[0]) if posterior._has_intercept else 0.0

    @property
    def log_evidence_(self) -> float:
        """The log marginal likelihood; NaN if the prior on a coefficient is flat."""
        return self._fit.solve()[0].log_evidence

    def _start(self, X: object, y: object, sample_weight: object, all_rows: bool) -> LinearFit:
        schema, matrix = learn_schema(
            X,
            drop_first=self._drops_first_level,
            fit_intercept=self.fit_intercept,
            all_rows=all_rows,
        )
        targets, weights = read_vector(y, "y"), read_weights(sample_weight, matrix)
        model = _core.LinearModel(self._settings_for(schema), matrix, targets, weights)
        return LinearFit(schema, model, type(self)._get_arguments(self))

    def _with_arguments(self, fit: LinearFit, arguments: tuple[object, ...]) -> LinearFit:
        """The same rows under the arguments that `set_params` or unpickling has put in place."""
        unchanged = all(map(np.array_equal, arguments, fit.arguments))  # type: ignore[arg-type]
        model = fit.model if unchanged else fit.model.with_settings(self._settings_for(fit.schema))
        return LinearFit(fit.schema, model, arguments)

    def _settings_for(self, schema: Schema) -> _core.LinearSettings:
        intercept = check.flag(self.fit_intercept, "fit_intercept")
        forgetting = check.positive(self.forgetting, "forgetting", most=1)
        mean = check.numbers(self.prior_mean, "prior_mean")
        return self._settings((schema.n_columns, intercept, forgetting, mean))
