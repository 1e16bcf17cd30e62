"""Kernel classification that keeps a few of its training rows."""

from typing import Self

from sklearn.utils import Tags

from .._arguments import Floats
from .._classify import (
    LINKS,
    BinaryPredictive,
    Classifier,
    SoftmaxPredictive,
    check_classes,
    require_offset,
)
from .._input import Array, learn_labels, read_offset
from .machine import MachineFit, RelevanceVectorMachine
from .predictive import KernelClassification


class RelevanceVectorClassifier(Classifier[MachineFit], RelevanceVectorMachine):
    """P(y = 1) = σ(b + Σ βⱼk(x, xⱼ)), where Laplace's evidence prunes most training rows xⱼ.

    It takes two classes. For more, wrap it in scikit-learn's ``OneVsRestClassifier``.
    With the "rbf" kernel, predictions also carry the variance of the log-odds that the kept kernels
    miss, so they grow less sure in gaps and away from the training rows. `predict_interval` allows
    for the choice of vectors too, which `posterior_` takes as known.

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
    coef_ : ndarray of shape (1, k)
    intercept_ : ndarray of shape (1,)
    classes_ : ndarray of shape (2,)
    method_ : {"laplace", "variational"}
    log_evidence_ : float
    n_iter_ : int
    """

    def fit(
        self, X: object, y: object, sample_weight: object = None, offset: object = None
    ) -> Self:
        """Choose the relevance vectors and fit the posterior of their weights.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, d), or (n, n) if precomputed
        y : array-like of shape (n,)
            Labels of any type.
        sample_weight : array-like of shape (n,), optional
            Weights count rows: weight 2 is the row twice.
        offset : array-like of shape (n,), optional
            A known term in each row's log-odds. Predictions then need one too.
        """
        classes, codes = learn_labels(y)
        check_classes(classes, binary_only=True)
        self._fitted = self._fit_machine(X, codes, sample_weight, classes, offset)
        return self

    @property
    def method_(self) -> str:
        """The method that made the posterior: "laplace", or near separation "variational"."""
        return "variational" if self._fit.variational else "laplace"

    @property
    def coef_(self) -> Floats:
        """The posterior mean of each relevance vector's weight, of shape (1, k)."""
        return super().coef_[:, : len(self._fit.kept)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _open(
        self, X: object, offset: object
    ) -> tuple[Array, BinaryPredictive | SoftmaxPredictive]:
        fit = self._fit
        signal, rows = self._read_for_signal(X, fit)
        require_offset(fit, offset)
        shifts = read_offset(offset, rows)
        link, spread = LINKS[self._link], fit.selection_variance
        return fit.classes, KernelClassification(fit.posterior, link, rows, shifts, signal, spread)
