"""P(class | x) ∝ P(class)·p(x | class), where each p(x | class) is a multivariate Student-t."""

from functools import partial
from typing import Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score

from .. import _arguments as check
from .. import _core
from .._arguments import Floats, RandomState
from .._base import Estimator
from .._batches import Source, is_dask, lazy_on_dask, open_batches, open_dask, scored_by
from .._classify import check_classes, read_codes
from .._input import (
    Array,
    Matrix,
    Schema,
    learn_labels,
    learn_schema,
    read_labels,
    read_stream_classes,
    read_weights,
)
from .._loo import LooResult
from .batched import ClassStatistics
from .fitted import DiscriminantFit
from .posterior import ClassPosterior


class BayesianDiscriminantAnalysis(ClassifierMixin, Estimator[DiscriminantFit]):  # type: ignore[misc]
    """A classifier that models the rows of each class as Gaussian, and averages over its doubt.

    The classes' shares have a uniform Dirichlet prior, and each class's mean and covariance a
    normal-inverse-Wishart one. That prior is learned from the data, so no prediction depends on a
    column's units or origin, and a class may have fewer rows than there are columns. Where the
    columns have heavier tails than a Gaussian's, the rows are modelled as Student-t instead.

    Parameters
    ----------
    covariance : {"per_class", "shared", "diagonal"}, default "per_class"
        "per_class" is quadratic discriminant analysis, in which each class borrows as much of the
        others' covariance as the evidence supports. "shared" is linear discriminant analysis.
        "diagonal" is Gaussian naive Bayes, whose cost is only linear in the number of columns.

    Examples
    --------
    >>> from bayesfast import BayesianDiscriminantAnalysis
    >>> X, y = [[1.0], [1.2], [0.7], [3.1], [2.8], [3.3]], ["a", "a", "a", "b", "b", "b"]
    >>> BayesianDiscriminantAnalysis().fit(X, y).predict([[0.9], [3.0]]).tolist()
    ['a', 'b']
    """

    _fitted_type = DiscriminantFit
    score = scored_by(accuracy_score)

    def __init__(self, *, covariance: str = "per_class") -> None:
        self.covariance = covariance

    def fit(self, X: object, y: object, sample_weight: object = None) -> Self:
        """Fit the posterior in one pass, forgetting any earlier data.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, d)
            A Dask array or frame is summarised where it lies.
        y : array-like of shape (n,)
            Labels of any type.
        sample_weight : array-like of shape (n,), optional
            Weights count rows: weight 2 is the row twice.
        """
        if is_dask(X):
            return self._fit_source(open_dask(X, y, sample_weight))
        (schema, matrix), (classes, codes) = _learn_schema(X, all_rows=True), learn_labels(y)
        rows = matrix, codes, read_weights(sample_weight, matrix)
        summaries = _core.ClassSummaries.from_rows(rows, len(classes), self._needs_factors())
        return self._finish(DiscriminantFit(schema, classes, self.covariance, summaries))

    def fit_batches(self, batches: object, *, progress: bool | None = None) -> Self:
        """Fit in one pass over batches of rows. The result equals that of `fit` on all of them.

        Parameters
        ----------
        batches : iterable, or a function that returns one
            Each batch is ``(X, y)`` or ``(X, y, sample_weight)``, and may lack some classes.
        progress : bool, optional
            Whether to show a bar. By default after 2 s, in an interactive session.
        """
        with open_batches(batches, self, progress) as source:
            return self._fit_source(source)

    def partial_fit(
        self, X: object, y: object, classes: object = None, sample_weight: object = None
    ) -> Self:
        """Add rows. The result equals that of `fit` on all rows so far, in any order.

        The posterior is worked out when it is next asked for.

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`.
        classes : array-like, optional
            Every label that the stream will hold. The first call needs it.
        """
        self._update(partial(self._with_rows, X, y, classes, sample_weight))
        return self

    @lazy_on_dask
    def predict(self, X: object) -> Array:
        """The most probable label of each row.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, d)
            With the columns of the fit. A Dask array or frame gives a lazy result.
        """
        classes, codes = self._predict(X, "class")
        return classes.take(codes[:, 0].astype(np.intp))

    @lazy_on_dask
    def predict_proba(self, X: object) -> Floats:
        """Each class's probability, averaged over the posterior, of shape (n, classes).

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, d)
            With the columns of the fit. A Dask array or frame gives a lazy result.
        """
        return self._predict(X, "probabilities")[1]

    @lazy_on_dask
    def predict_log_proba(self, X: object) -> Floats:
        """The logarithm of `predict_proba`, which stays accurate where that would underflow.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, d)
            With the columns of the fit. A Dask array or frame gives a lazy result.
        """
        return self._predict(X, "log_probabilities")[1]

    @lazy_on_dask
    def decision_function(self, X: object) -> Floats:
        """The log-odds of `predict_proba`: of the second of two classes, or else of each class.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, d)
            With the columns of the fit. A Dask array or frame gives a lazy result.
        """
        classes, log_odds = self._predict(X, "log_odds")
        return log_odds[:, 0] if len(classes) == 2 else log_odds

    @lazy_on_dask
    def log_predictive_density(self, X: object, y: object) -> Floats:
        """The log probability of each label given its row, of shape (n,).

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, d)
            With the columns of the fit. A Dask array or frame gives a lazy result.
        y : array-like of shape (n,)
        """
        classes, logs = self._predict(X, "log_probabilities")
        return logs[np.arange(len(logs)), read_codes(y, classes, logs).astype(np.intp)]

    @lazy_on_dask
    def predict_interval(self, X: object, level: float = 0.95) -> Floats:
        """Central credible intervals for the second of two classes' probability: (n, 2).

        They are quantiles over 2,048 posterior draws, which are the same at every call.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, d)
            With the columns of the fit. A Dask array or frame gives a lazy result.
        level : float, default 0.95
            The probability within each interval.
        """
        fit = self._fit
        return fit.model.intervals(self._read(X, fit), check.tail(level))

    def sample_y(self, X: object, n_samples: int = 1, random_state: RandomState = None) -> Array:
        """Labels drawn from `predict_proba`, for each row on its own: (n, n_samples).

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, d)
        n_samples : int, default 1
        random_state : int, Generator or None
        """
        classes, chances = self._predict(X, "probabilities")
        shape = (
            len(chances),
            check.draws(n_samples, "n_samples", len(chances) * (3 + classes.itemsize / 8)),
        )
        uniforms, codes = check.generator(random_state).random(shape), np.zeros(shape, np.intp)
        for threshold in chances.cumsum(axis=1).T[:-1]:
            codes += uniforms >= threshold[:, None]
        return classes.take(codes)

    def loo(self, X: object, y: object, sample_weight: object = None) -> LooResult:
        """How well each training label is predicted from the other rows, in closed form.

        The prior is held as it was learned.

        Parameters
        ----------
        X, y, sample_weight
            All that the model was fitted on. Of a row with weight 2, one copy is left out.
        """
        fit = self._fit
        matrix, codes = self._read(X, fit), read_labels(y, fit.classes)
        weights = read_weights(sample_weight, matrix)
        pointwise = fit.model.leave_one_out((matrix, codes, weights))
        return LooResult._of(pointwise, codes, weights, "closed form", labels=True)

    @property
    def classes_(self) -> Array:
        """The labels, sorted."""
        return self._fit.classes

    @property
    def class_posteriors_(self) -> tuple[ClassPosterior, ...]:
        """The posterior of each class's mean and covariance, in the order of `classes_`."""
        return self._fit.posteriors

    @property
    def pooling_(self) -> float:
        """The share of the other classes' rows that each covariance borrows, from 0 to 1."""
        return self._fit.model.share

    @property
    def tail_df_(self) -> float:
        """The Student-t degrees of freedom of a class's rows: over 4, and infinite if Gaussian."""
        return self._fit.model.tail_df

    @property
    def log_evidence_(self) -> float:
        """The log marginal likelihood of X and y together, as Gaussian, under the learned prior."""
        return self._fit.log_evidence

    def _needs_factors(self) -> bool:
        kind = check.choice(self.covariance, "covariance", "per_class", "shared", "diagonal")
        return kind != "diagonal"

    def _predict(self, X: object, output: str) -> tuple[Array, Floats]:
        fit = self._fit
        return fit.classes, fit.model.predict(self._read(X, fit), output)

    def _fit_source(self, source: Source) -> Self:
        total = source.reduce(partial(ClassStatistics.of, self._needs_factors()))
        schema = total.layout.schema(drop_first=True, fit_intercept=True)
        summaries = total.restated(schema, total.classes)
        return self._finish(DiscriminantFit(schema, total.classes, self.covariance, summaries))

    def _finish(self, fit: DiscriminantFit) -> Self:
        check_classes(fit.classes, binary_only=False)
        _check_weights(fit.summaries.weights)
        _ = fit.model  # so that a failure is this call's
        self._fitted = fit
        return self

    def _with_rows(
        self,
        X: object,
        y: object,
        classes: object,
        sample_weight: object,
        earlier: DiscriminantFit | None,
    ) -> DiscriminantFit:
        labels = read_stream_classes(classes, None if earlier is None else earlier.classes)
        if earlier is None:
            check_classes(labels, binary_only=False)
            (schema, matrix), factored = _learn_schema(X, all_rows=False), self._needs_factors()
        else:
            schema, matrix = earlier.schema, self._read(X, earlier)
            factored = earlier.summaries.factored
        if self._needs_factors() and not factored:
            raise ValueError(
                'The earlier rows were summarised for covariance="diagonal" alone; call fit, or '
                "set covariance back."
            )
        rows = matrix, read_labels(y, labels), read_weights(sample_weight, matrix)
        summaries = _core.ClassSummaries.from_rows(rows, len(labels), factored)
        if earlier is not None:
            summaries = earlier.summaries.merged(summaries)
        elif not any(summaries.weights):
            raise ValueError(_NO_ROWS)
        return DiscriminantFit(schema, labels, self.covariance, summaries)


_NO_ROWS = "There are 0 sample(s): X is empty, or sample_weight is zero for every row."


def _learn_schema(X: object, all_rows: bool) -> tuple[Schema, Matrix]:
    # A full set of indicators has no density.
    return learn_schema(X, drop_first=True, fit_intercept=True, all_rows=all_rows)


def _check_weights(of_classes: list[float]) -> None:
    if not any(of_classes):
        raise ValueError(_NO_ROWS)
    if np.count_nonzero(of_classes) == 1:
        raise ValueError("Only one class has rows with sample_weight above 0, but two are needed.")
    if sum(of_classes) <= 1 + 1e-9:
        raise ValueError(
            f"The weights sum to {sum(of_classes):.6g}, which says nothing of any covariance. "
            "Weights count rows (weight 2 is the row twice), so scale them to sum to the number "
            "of observations."
        )
