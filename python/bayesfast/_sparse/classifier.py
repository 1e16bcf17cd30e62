"""Kernel classification that keeps a few of its training rows."""

from typing import Self

import numpy as np
from scipy import special
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from .. import _arguments as check
from .. import _core
from .._arguments import Floats, RandomState
from .._input import learn_labels, read_labels
from .._input.matrix import Array
from .._posterior import Posterior
from .machine import RelevanceVectorMachine

MONTE_CARLO_DRAWS = 4000


class RelevanceVectorClassifier(ClassifierMixin, RelevanceVectorMachine):  # type: ignore[misc]
    """P(y = 1) = σ(b + Σ βⱼk(x, xⱼ)), where Laplace's evidence prunes most training rows xⱼ.

    It takes two classes. For more, wrap it in scikit-learn's ``OneVsRestClassifier``.

    Parameters
    ----------
    kernel : {"rbf", "linear", "poly", "sigmoid", "precomputed"} or callable, default "rbf"
        As in scikit-learn's SVR, except that it need not be positive definite. A callable takes
        two matrices of rows and returns the matrix of their kernel values.
    gamma : {"standardize", "scale", "auto"} or float, default "standardize"
        The coefficient of "rbf", "poly" and "sigmoid". "standardize" is 1/d on standardised
        columns, so that units do not matter. The others are SVR's, on the columns as given.
    degree : int, default 3
        The degree of "poly".
    coef0 : float, default 0
        The constant in "poly" and "sigmoid".
    fit_intercept : bool, default True
        Whether to add an intercept, which has a flat prior.
    tol : float, default 1e-4
        The search stops when no step would add this much to the log evidence.
    max_iter : int, default 100,000
        The most steps, each of which adds, re-estimates or deletes one vector.

    Attributes
    ----------
    relevance_ : ndarray of shape (k,)
    relevance_vectors_ : ndarray or sparse matrix of shape (k, d)
    posterior_ : PrunedPosterior
        Over the intercept and the weights of the relevance vectors.
    prior_precision_ : ndarray of shape (k,)
    coef_ : ndarray of shape (1, k)
    intercept_ : ndarray of shape (1,)
    classes_ : ndarray of shape (2,)
    log_evidence_ : float
    n_iter_ : int
    """

    def fit(self, X: object, y: object, sample_weight: object = None) -> Self:
        """Choose the relevance vectors and fit the posterior of their weights.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, d), or (n, n) if precomputed
        y : array-like of shape (n,)
            Labels of any type.
        sample_weight : array-like of shape (n,), optional
            Weights count rows: weight 2 is the row twice.
        """
        classes, codes = learn_labels(y)
        _check_two(classes)
        self._fitted = self._fit_machine(X, codes, sample_weight, classes)
        return self

    def predict(self, X: object) -> Array:
        """The more probable label of each row."""
        return self.classes_.take(self._log_odds(X, "plugin") > 0)

    def predict_proba(self, X: object, approximation: str = "exact") -> Floats:
        """Each class's probability, averaged over the posterior, of shape (n, 2).

        ``approximation`` is "exact" (to 1e-6), "probit" (MacKay's closed form), "plugin" (the
        posterior mode alone) or "monte_carlo" (4,000 draws, the same ones every time).
        """
        return _core.probabilities(self._log_odds(X, approximation))

    def decision_function(self, X: object) -> Floats:
        """The log-odds of `predict_proba` for the second class, of shape (n,)."""
        return self._log_odds(X, "exact")

    def predict_interval(self, X: object, level: float = 0.95) -> Floats:
        """Central credible intervals for the second class's probability, of shape (n, 2)."""
        fit = self._fit
        return special.expit(fit.predictive.interval(self._read(X, fit), level, noisy=False))

    def sample_y(self, X: object, n_samples: int = 1, random_state: RandomState = None) -> Array:
        """Joint draws of new labels, of shape (n, n_samples)."""
        fit, rng = self._fit, check.generator(random_state)
        draws = fit.posterior.sample(check.count(n_samples, "n_samples"), rng)
        predictors = _core.predict_draws(draws, self._read(X, fit))
        return self.classes_.take(rng.random(predictors.shape) < special.expit(predictors))

    def log_predictive_density(self, X: object, y: object) -> Floats:
        """The log probability of each label under the predictive, of shape (n,)."""
        log_odds, codes = self._log_odds(X, "exact"), read_labels(y, self.classes_)
        if len(codes) != len(log_odds):
            raise ValueError(f"X has {len(log_odds)} rows, but y has {len(codes)}.")
        return special.log_expit(np.where(codes, log_odds, -log_odds))

    @property
    def posterior_(self) -> Posterior:
        """The posterior of the intercept and the relevance vectors' weights."""
        return self._fit.posterior

    @property
    def classes_(self) -> Array:
        """The labels, sorted."""
        classes = self._fit.classes
        assert classes is not None
        return classes

    @property
    def coef_(self) -> Floats:
        """The posterior mode of each relevance vector's weight, of shape (1, k)."""
        fit = self._fit
        return fit.posterior.mean[None, fit.posterior._has_intercept :][:, : len(fit.kept)]

    @property
    def intercept_(self) -> Floats:
        """The intercept's posterior mode, or 0 if there is none, of shape (1,)."""
        posterior = self.posterior_
        return posterior.mean[:1] if posterior._has_intercept else np.zeros(1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _log_odds(self, X: object, approximation: str) -> Floats:
        check.choice(approximation, "approximation", "exact", "probit", "plugin", "monte_carlo")
        fit, link = self._fit, _core.Link.Logit
        rows = self._read(X, fit)
        if approximation == "monte_carlo":
            draws = fit.posterior.sample(MONTE_CARLO_DRAWS, 0)
            return link.log_odds_of_draws(draws, rows, None, "exact")
        return link.log_odds(fit.posterior._gaussian, rows, None, approximation)


def _check_two(classes: Array) -> None:
    if len(classes) == 0:
        raise ValueError("y has 0 sample(s), but rows of two classes are needed.")
    if len(classes) == 1:
        raise ValueError(f"y has only one class, {classes.tolist()[0]!r}, but two are needed.")
    if len(classes) > 2:
        raise ValueError(
            f"Only binary classification is supported. y has {len(classes)} classes; for those, "
            "wrap the model in sklearn.multiclass.OneVsRestClassifier."
        )
