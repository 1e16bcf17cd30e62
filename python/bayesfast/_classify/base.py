"""Fitting and prediction for P(y = 1) = F(η), whatever the link F."""

import warnings
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags

from .. import _arguments as check
from .. import _core
from .._arguments import Floats, RandomState
from .._base import Estimator
from .._input import (
    Matrix,
    Schema,
    learn_labels,
    learn_schema,
    read_finite_vector,
    read_labels,
    read_weights,
)
from .._input.matrix import Array
from .._mcmc import MCMC, request
from .._posterior import GaussianPosterior, Posterior, SampledPosterior
from .._progress import progress_bar
from .fitted import ClassifierFit

MONTE_CARLO_DRAWS = 4000


class LinkClassifier(ClassifierMixin, Estimator[ClassifierFit], ABC):  # type: ignore[misc]
    _fitted_type = ClassifierFit
    _link: ClassVar[_core.Link]

    def __init__(
        self,
        *,
        prior_mean: ArrayLike = 0.0,
        prior_precision: ArrayLike = "weak",
        standardize: bool = True,
        method: str | MCMC = "auto",
        fit_intercept: bool = True,
        tol: float = 1e-5,
        max_iter: int = 200,
        random_state: RandomState = None,
        progress: bool | None = None,
    ) -> None:
        self.prior_mean = prior_mean
        self.prior_precision = prior_precision
        self.standardize = standardize
        self.method = method
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.progress = progress

    @staticmethod
    @abstractmethod
    def _probability(predictor: Floats) -> Floats:
        """F(η)"""

    def fit(
        self, X: object, y: object, sample_weight: object = None, offset: object = None
    ) -> Self:
        """Fit the posterior.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, d)
        y : array-like of shape (n,)
            Labels of any type.
        sample_weight : array-like of shape (n,), optional
            Weights count rows: weight 2 is the row twice.
        offset : array-like of shape (n,), optional
            A known term in each row's linear predictor. Predictions then need one too.
        """
        schema, matrix = learn_schema(
            X, drop_first=True, fit_intercept=self.fit_intercept, all_rows=True
        )
        classes, codes = learn_labels(y)
        _check_two(classes)
        shifts = None if offset is None else read_finite_vector(offset, "offset", matrix)
        data = (matrix, codes, read_weights(sample_weight, matrix), shifts)
        model, mcmc = self._core_model(schema), self._mcmc()
        posterior: Posterior
        if mcmc is None:
            result = model.fit(data, None)
            posterior = GaussianPosterior(schema, result["gaussian"])
            if not result["converged"]:
                message = "Newton's method did not reach the mode. Raise max_iter or tol."
                warnings.warn(message, ConvergenceWarning, stacklevel=2)
        else:
            with progress_bar(self.progress) as report:
                result = model.fit(data, request(mcmc, check.generator(self.random_state), report))
            posterior = SampledPosterior.from_run(schema, result["chains"], mcmc)
        self._fitted = ClassifierFit(
            posterior,
            classes,
            "laplace" if mcmc is None else "mcmc",
            result["log_evidence"],
            self._precision_in_force(result["prior_precision"]),
            result["iterations"],
            offset is not None,
        )
        return self

    def predict(self, X: object, offset: object = None) -> Array:
        """The more probable label of each row."""
        fit = self._fit
        # For a Gaussian posterior the plug-in crosses ½ at the same place, and costs far less.
        approximation = "plugin" if isinstance(fit.posterior, GaussianPosterior) else "exact"
        return fit.classes.take(self._log_odds(fit, X, offset, approximation) > 0)

    def predict_proba(
        self, X: object, approximation: str = "exact", offset: object = None
    ) -> Floats:
        """Each class's probability, averaged over the posterior, of shape (n, 2).

        ``approximation`` is "exact" (to 1e-6; for draws, the mean over them), "probit" (MacKay's
        closed form), "plugin" (the posterior mean alone) or "monte_carlo" (4,000 draws).
        """
        return _core.probabilities(self._log_odds(self._fit, X, offset, approximation))

    def decision_function(self, X: object, offset: object = None) -> Floats:
        """The log-odds of `predict_proba` for the second class, of shape (n,)."""
        return self._log_odds(self._fit, X, offset, "exact")

    def predict_interval(self, X: object, level: float = 0.95, offset: object = None) -> Floats:
        """Central credible intervals for the second class's probability, of shape (n, 2)."""
        fit = self._fit
        (matrix, shifts), posterior = self._read_rows(fit, X, offset), fit.posterior
        if isinstance(posterior, SampledPosterior):
            ends = _core.quantiles_of_draws(posterior._pooled, matrix, check.tail(level))
        else:
            assert isinstance(posterior, GaussianPosterior)
            quantile = posterior._quantile(level)
            mean, reach = posterior._gaussian.predict_with_scale(matrix, 0.0, quantile)
            ends = np.column_stack([mean - reach, mean + reach])
        return self._probability(ends if shifts is None else ends + shifts[:, None])

    def sample_y(
        self,
        X: object,
        n_samples: int = 1,
        random_state: RandomState = None,
        offset: object = None,
    ) -> Array:
        """Joint draws of new labels, of shape (n, n_samples)."""
        fit, rng = self._fit, check.generator(random_state)
        matrix, shifts = self._read_rows(fit, X, offset)
        draws = fit.posterior.sample(check.count(n_samples, "n_samples"), rng)
        predictors = _core.predict_draws(draws, matrix)
        if shifts is not None:
            predictors += shifts[:, None]
        return fit.classes.take(rng.random(predictors.shape) < self._probability(predictors))

    def log_predictive_density(self, X: object, y: object, offset: object = None) -> Floats:
        """The log probability of each label under the predictive, of shape (n,)."""
        fit = self._fit
        log_odds, codes = self._log_odds(fit, X, offset, "exact"), read_labels(y, fit.classes)
        if len(codes) != len(log_odds):
            raise ValueError(f"X has {len(log_odds)} rows, but y has {len(codes)}.")
        return special.log_expit(np.where(codes, log_odds, -log_odds))

    @property
    def posterior_(self) -> Posterior:
        """The posterior of the intercept and the coefficients."""
        return self._fit.posterior

    @property
    def classes_(self) -> Array:
        """The labels, sorted."""
        return self._fit.classes

    @property
    def coef_(self) -> Floats:
        """The coefficients' posterior means, of shape (1, d)."""
        posterior = self.posterior_
        return posterior.mean[None, posterior._has_intercept :]

    @property
    def intercept_(self) -> Floats:
        """The intercept's posterior mean, or 0 if there is none, of shape (1,)."""
        posterior = self.posterior_
        return posterior.mean[:1] if posterior._has_intercept else np.zeros(1)

    @property
    def method_(self) -> str:
        """The method that made the posterior."""
        return self._fit.method

    @property
    def log_evidence_(self) -> float:
        """Laplace's approximation to the log marginal likelihood; NaN under a flat prior."""
        return self._fit.log_evidence

    @property
    def prior_precision_(self) -> float | Floats:
        """The prior precision in force, in the units of X, so it can be passed back."""
        return self._fit.prior_precision

    @property
    def n_iter_(self) -> int:
        """The Newton steps taken on all the rows."""
        return self._fit.iterations

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _core_model(self, schema: Schema) -> _core.Classifier:
        intercept = check.flag(self.fit_intercept, "fit_intercept")
        mean = check.numbers(self.prior_mean, "prior_mean")
        return _core.Classifier(
            self._link,
            (schema.n_columns, intercept, check.flag(self.standardize, "standardize")),
            (mean, check.numbers_or("weak", self.prior_precision, "prior_precision")),
            (check.positive(self.tol, "tol"), check.count(self.max_iter, "max_iter")),
        )

    def _mcmc(self) -> MCMC | None:
        if isinstance(self.method, MCMC):
            return self.method
        method = check.choice(self.method, "method", "auto", "laplace", "mcmc")
        return MCMC() if method == "mcmc" else None

    def _precision_in_force(self, chosen: Floats) -> float | Floats:
        if len(chosen) == 0:
            return check.numbers(self.prior_precision, "prior_precision")
        return chosen if self.standardize else float(chosen[0])

    def _read_rows(self, fit: ClassifierFit, X: object, offset: object) -> tuple[Matrix, Any]:
        matrix = self._read(X, fit)
        if offset is not None:
            return matrix, read_finite_vector(offset, "offset", matrix)
        if fit.has_offset:
            raise ValueError("The model was fitted with an offset, so pass offset= here too.")
        return matrix, None

    def _log_odds(
        self, fit: ClassifierFit, X: object, offset: object, approximation: str
    ) -> Floats:
        check.choice(approximation, "approximation", "exact", "probit", "plugin", "monte_carlo")
        (matrix, shifts), posterior = self._read_rows(fit, X, offset), fit.posterior
        if isinstance(posterior, SampledPosterior):
            return self._link.log_odds_of_draws(posterior._pooled, matrix, shifts, approximation)
        assert isinstance(posterior, GaussianPosterior)
        if approximation == "monte_carlo":
            draws = posterior.sample(MONTE_CARLO_DRAWS, self.random_state)
            return self._link.log_odds_of_draws(draws, matrix, shifts, approximation)
        return self._link.log_odds(posterior._gaussian, matrix, shifts, approximation)


def _check_two(classes: Array) -> None:
    if len(classes) == 0:
        raise ValueError("y has 0 sample(s), but rows of two classes are needed.")
    if len(classes) == 1:
        raise ValueError(f"y has only one class, {classes.tolist()[0]!r}, but two are needed.")
    if len(classes) > 2:
        raise ValueError(f"Only binary classification is supported. y has {len(classes)} classes.")
