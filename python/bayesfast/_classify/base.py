"""The predictions and fitted attributes of every classifier that has coefficients."""

from functools import partial
from typing import Protocol, TypeVar

import numpy as np
from scipy import special
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score

from .. import _arguments as check
from .. import _core
from .._arguments import Floats, RandomState
from .._base import Estimator, Fitted
from .._batches import lazy_on_dask, scored_by
from .._input import Array, Matrix, by_rows, count_rows, read_labels, read_offset
from .._loo import LooResult, by_importance_sampling, by_refits, read_training_weights
from .._posterior import (
    GaussianPosterior,
    Posterior,
    PrunedPosterior,
    SampledPosterior,
    SoftmaxPosterior,
)
from .predictive import APPROXIMATIONS, LINKS, BinaryPredictive, SoftmaxPredictive, refuse_classes


class LabelledFit(Fitted, Protocol):
    @property
    def posterior(self) -> Posterior: ...

    @property
    def classes(self) -> Array: ...

    @property
    def has_offset(self) -> bool: ...


FitT = TypeVar("FitT", bound=LabelledFit)


class Classifier(ClassifierMixin, Estimator[FitT]):  # type: ignore[misc]
    _link = "logit"
    score = scored_by(accuracy_score)

    @lazy_on_dask
    def predict(self, X: object, offset: object = None) -> Array:
        """The most probable label of each row.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, d)
            With the columns of the fit. A Dask array or frame gives a lazy result.
        offset : array-like of shape (n,), optional
            Needed if the fit had one.
        """
        classes, predictive = self._open(X, offset)
        return classes.take(predictive.codes())

    @lazy_on_dask
    def predict_proba(
        self, X: object, approximation: str = "exact", offset: object = None
    ) -> Floats:
        """Each class's probability, averaged over the posterior, of shape (n, classes).

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, d)
            With the columns of the fit. A Dask array or frame gives a lazy result.
        approximation : {"exact", "probit", "plugin", "monte_carlo"}, default "exact"
            "exact" is good to 1e-6 for two classes; for draws, it is the mean over them. "probit"
            is MacKay's closed form, "plugin" takes the posterior mean alone, and "monte_carlo"
            takes 4,000 draws.
        offset : array-like of shape (n,), optional
            Needed if the fit had one.
        """
        predictive = self._open(X, offset)[1]
        check.choice(approximation, "approximation", *APPROXIMATIONS)
        return predictive.probabilities(approximation, getattr(self, "random_state", 0))

    @lazy_on_dask
    def predict_log_proba(self, X: object, offset: object = None) -> Floats:
        """The logarithm of `predict_proba`, of shape (n, classes).

        Parameters
        ----------
        X, offset
            As in `predict_proba`.
        """
        log_odds = self._open(X, offset)[1].log_odds()
        if log_odds.ndim == 1:
            log_odds = np.column_stack([-log_odds, log_odds])
        return special.log_expit(log_odds)

    @lazy_on_dask
    def decision_function(self, X: object, offset: object = None) -> Floats:
        """The log-odds of `predict_proba`: of the second of two classes, or else of each class.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, d)
            With the columns of the fit. A Dask array or frame gives a lazy result.
        offset : array-like of shape (n,), optional
            Needed if the fit had one.
        """
        return self._open(X, offset)[1].log_odds()

    @lazy_on_dask
    def predict_interval(self, X: object, level: float = 0.95, offset: object = None) -> Floats:
        """Central credible intervals for the second of two classes' probability: (n, 2).

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, d)
            With the columns of the fit. A Dask array or frame gives a lazy result.
        level : float, default 0.95
            The probability within each interval.
        offset : array-like of shape (n,), optional
            Needed if the fit had one.
        """
        return self._open(X, offset)[1].interval(level)

    def sample_y(
        self,
        X: object,
        n_samples: int = 1,
        random_state: RandomState = None,
        offset: object = None,
    ) -> Array:
        """Joint draws of new labels, of shape (n, n_samples).

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, d)
        n_samples : int, default 1
        random_state : int, Generator or None
        offset : array-like of shape (n,), optional
            Needed if the fit had one.
        """
        classes, predictive = self._open(X, offset)
        of_a_row = 2 * len(classes) + classes.itemsize / 8
        numbers = of_a_row * count_rows(predictive.rows) + len(predictive.posterior.mean)
        size = check.draws(n_samples, "n_samples", numbers)
        return classes.take(predictive.sample(size, check.generator(random_state)))

    @lazy_on_dask
    def log_predictive_density(self, X: object, y: object, offset: object = None) -> Floats:
        """The log probability of each label under the predictive, of shape (n,).

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, d)
            With the columns of the fit. A Dask array or frame gives a lazy result.
        y : array-like of shape (n,)
        offset : array-like of shape (n,), optional
            Needed if the fit had one.
        """
        classes, predictive = self._open(X, offset)
        return predictive.log_density(read_codes(y, classes, predictive.rows))

    def loo(
        self, X: object, y: object, sample_weight: object = None, offset: object = None
    ) -> LooResult:
        """How well each training label is predicted from the others; see `bayesfast.compare`.

        A Gaussian fit takes one Newton step away from each row, with its prior held as it is. For
        draws it is by Pareto-smoothed importance sampling, which needs the "arviz" extra. A
        relevance vector machine is fitted again: once a row up to 100 rows, and otherwise in folds.

        Parameters
        ----------
        X, y, sample_weight, offset
            All that the model was fitted on. Of a row with weight 2, one copy is left out.
        """
        if offset is not None and not self._fit.has_offset:
            raise ValueError("The model was fitted without an offset, so loo takes none.")
        classes, predictive = self._open(X, offset)
        posterior, rows = predictive.posterior, by_rows(predictive.rows)
        codes = read_codes(y, classes, rows)
        weights = read_training_weights(sample_weight, rows, codes, posterior._background.tally)
        if isinstance(posterior, PrunedPosterior):
            return by_refits(self, X, classes.take(codes), codes, weights, offset=offset)
        if isinstance(predictive, BinaryPredictive):
            family, shifts = predictive.link.family, predictive.offset
        else:
            family, shifts = _core.Family.softmax(len(classes)), None
        if isinstance(posterior, SampledPosterior):
            cases = rows, codes, None, shifts
            logs = partial(_core.log_likelihoods_of_labels, family, posterior._pooled, cases)
            return by_importance_sampling(posterior, logs, codes, weights, labels=True)
        assert isinstance(posterior, GaussianPosterior)
        variational = getattr(self, "method_", None) == "variational"
        data = rows, codes, weights, shifts
        pointwise = _core.leave_out_labels(family, posterior._gaussian, variational, data)
        return LooResult._of(pointwise, codes, weights, "one-step approximation", labels=True)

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
        """The coefficients' posterior means: one row for two classes, or else one for each."""
        posterior = self.posterior_
        return posterior.mean.reshape(posterior._predictors, -1)[:, posterior._has_intercept :]

    @property
    def intercept_(self) -> Floats:
        """The posterior mean of the intercept, or 0 if there is none, for each row of `coef_`."""
        posterior = self.posterior_
        means = posterior.mean.reshape(posterior._predictors, -1)
        return means[:, 0] if posterior._has_intercept else np.zeros(len(means))

    def _open(
        self, X: object, offset: object
    ) -> tuple[Array, BinaryPredictive | SoftmaxPredictive]:
        fit = self._fit
        rows, posterior = self._read(X, fit, once=True), fit.posterior
        if isinstance(posterior, SoftmaxPosterior):
            if offset is not None:
                refuse_classes("offset", len(fit.classes))
            return fit.classes, SoftmaxPredictive(posterior, rows)
        require_offset(fit, offset)
        shifts = read_offset(offset, rows)
        return fit.classes, BinaryPredictive(posterior, LINKS[self._link], rows, shifts)


def read_codes(y: object, classes: Array, rows: Matrix) -> Array:
    codes, n_rows = read_labels(y, classes), count_rows(rows)
    if len(codes) != n_rows:
        raise ValueError(f"X has {n_rows} rows, but y has {len(codes)}.")
    return codes


def require_offset(fit: LabelledFit, offset: object) -> None:
    if fit.has_offset and offset is None:
        raise ValueError("The model was fitted with an offset, so pass offset= here too.")


def check_classes(classes: Array, binary_only: bool) -> None:
    if len(classes) == 0:
        raise ValueError("y has 0 sample(s), but rows of at least two classes are needed.")
    if len(classes) == 1:
        raise ValueError(f"y has only one class, {classes.tolist()[0]!r}, but two are needed.")
    if len(classes) > 2 and binary_only:
        raise ValueError(
            f"Only binary classification is supported. y has {len(classes)} classes; for those, "
            "use BayesianLogisticRegression without MCMC, or scikit-learn's OneVsRestClassifier."
        )
