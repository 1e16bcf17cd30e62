"""Kernel regression that keeps a few of its training rows."""

from typing import Self

import numpy as np

from .._arguments import Floats
from .._input import Matrix, read_vector
from .._regress import Regressor
from .machine import MachineFit, RelevanceVectorMachine
from .predictive import KernelRegression


class RelevanceVectorRegressor(Regressor[MachineFit], RelevanceVectorMachine):
    """y ~ N(b + Σ βⱼk(x, xⱼ), σ²), where the evidence prunes most of the training rows xⱼ.

    With the "rbf" kernel, predictions also carry the variance of the signal that the kept kernels
    miss, so they grow less sure in gaps and away from the training rows.

    Parameters
    ----------
    kernel : {"rbf", "linear", "poly", "sigmoid", "precomputed"} or callable, default "rbf"
        As in scikit-learn's SVR, except that it need not be positive definite. A callable takes
        two matrices of rows and returns the matrix of their kernel values.
    gamma : {"standardize", "scale", "auto"} or float, default "standardize"
        The coefficient of "rbf", "poly" and "sigmoid". "standardize" is 1/d on standardised
        columns, so that units do not matter; a column that is mostly constant counts for less. The
        others are SVR's, on the columns as given.
    degree : int, default 3
        The degree of "poly".
    coef0 : float, default 0
        The constant in "poly" and "sigmoid".
    min_gain : "auto" or float, default "auto"
        The least that a vector must add to the log evidence to be kept. 0 is plain evidence
        maximisation, under which a narrow kernel fits noise. "auto" is 0 until 6% of the rows are
        kept, and rises to log n at 18%.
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
    coef_ : ndarray of shape (k,)
    intercept_, noise_precision_, log_evidence_ : float
    n_iter_ : int
    """

    def fit(self, X: object, y: object, sample_weight: object = None) -> Self:
        """Choose the relevance vectors and fit the posterior of their weights.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, d), or (n, n) if precomputed
        y : array-like of shape (n,)
        sample_weight : array-like of shape (n,), optional
            Weights count rows: weight 2 is the row twice.
        """
        self._fitted = self._fit_machine(X, read_vector(y, "y"), sample_weight, np.empty(0))
        return self

    @property
    def coef_(self) -> Floats:
        """The posterior mean of each relevance vector's weight."""
        return super().coef_[: len(self._fit.kept)]

    @property
    def noise_precision_(self) -> float:
        """One over the noise variance."""
        return self._fit.noise_precision

    def _open(self, X: object) -> tuple[KernelRegression, Matrix]:
        fit = self._fit
        signal, rows = self._read_for_signal(X, fit)
        return KernelRegression(fit.predictive, signal), rows
