"""The predictions and fitted attributes of every regressor."""

from typing import Any, Protocol, TypeVar

from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from .. import _arguments as check
from .. import _core
from .._arguments import Floats, RandomState
from .._base import Estimator, Fitted
from .._batches import lazy_on_dask, scored_by
from .._input import Array, Matrix, count_rows, read_finite_vector
from .._loo import LooResult, by_refits, read_training_weights
from .._posterior import Posterior
from .predictive import Predictive
from .sampled import SampledPredictive


class RegressorFit(Fitted, Protocol):
    @property
    def predictive(self) -> Predictive: ...


FitT = TypeVar("FitT", bound=RegressorFit)


class Regressor(RegressorMixin, Estimator[FitT]):  # type: ignore[misc]
    score = scored_by(r2_score)

    @lazy_on_dask
    def predict(self, X: object, return_std: bool = False, return_cov: bool = False) -> Any:
        """The predictive mean of each row, of shape (n,).

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, d)
            With the columns of the fit. A Dask array or frame gives a lazy result.
        return_std : bool, default False
            Also return the standard deviation of a new observation, noise included.
        return_cov : bool, default False
            Instead of that, also return the (n, n) covariance of new observations.
        """
        predictive, rows = self._open(X)
        if return_std and return_cov:
            raise ValueError("Ask for return_std or return_cov, not both.")
        if return_std:
            return predictive.mean_and_std(rows)
        if return_cov:
            size = count_rows(rows)
            _core.ensure_room(2 * size**2, f"the covariance between {size} rows")
            return predictive.mean(rows), predictive.cov(rows)
        return predictive.mean(rows)

    @lazy_on_dask
    def predict_interval(self, X: object, level: float = 0.95, kind: str = "observation") -> Floats:
        """Central predictive intervals, of shape (n, 2).

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, d)
            With the columns of the fit. A Dask array or frame gives a lazy result.
        level : float, default 0.95
            The probability within each interval.
        kind : {"observation", "mean"}, default "observation"
            Whether the interval is for a new observation, noise included, or for its mean.
        """
        predictive, rows = self._open(X)
        noisy = check.choice(kind, "kind", "observation", "mean") == "observation"
        return predictive.interval(rows, level, noisy)

    def sample_y(self, X: object, n_samples: int = 1, random_state: RandomState = None) -> Floats:
        """Joint draws of new observations, of shape (n, n_samples).

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, d)
        n_samples : int, default 1
        random_state : int, Generator or None
        """
        predictive, rows = self._open(X)
        numbers = 2 * count_rows(rows) + len(predictive.posterior.mean) + 3
        size = check.draws(n_samples, "n_samples", numbers)
        return predictive.sample(rows, size, check.generator(random_state))

    @lazy_on_dask
    def log_predictive_density(self, X: object, y: object) -> Floats:
        """The log density of each new observation under the predictive, of shape (n,).

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, d)
            With the columns of the fit. A Dask array or frame gives a lazy result.
        y : array-like of shape (n,)
        """
        predictive, rows = self._open(X)
        return predictive.log_density(rows, read_finite_vector(y, "y", rows))

    def loo(self, X: object, y: object, sample_weight: object = None) -> LooResult:
        """How well each training row is predicted from the others; see `bayesfast.compare`.

        Linear regression and the ridge have a closed form. Draws take Pareto-smoothed importance
        sampling, which needs the "arviz" extra. A Gaussian fit that learns a precision for every
        coefficient is fitted again: once a row up to 100 rows, and otherwise in 10 to 100 folds.

        Parameters
        ----------
        X, y, sample_weight
            All that the model was fitted on. Of a row with weight 2, one copy is left out.
        """
        fit = self._fit
        predictive, rows = fit.predictive, self._read(X, fit)
        observed = read_finite_vector(y, "y", rows)
        if closed_form := self._closed_form_loo(fit, rows, observed, sample_weight):
            return closed_form
        tally = predictive.posterior._background.tally
        weights = read_training_weights(sample_weight, rows, observed, tally)
        if isinstance(predictive, SampledPredictive):
            return predictive.leave_one_out(rows, observed, weights)
        return by_refits(self, X, observed, observed, weights)

    @property
    def posterior_(self) -> Posterior:
        """The posterior of the intercept and the coefficients."""
        return self._fit.predictive.posterior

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

    def _closed_form_loo(
        self, fit: FitT, rows: Matrix, observed: Array, sample_weight: object
    ) -> LooResult | None:
        return None

    def _open(self, X: object) -> tuple[Predictive, Matrix]:
        fit = self._fit
        return fit.predictive, self._read(X, fit, once=True)
