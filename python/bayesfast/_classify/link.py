"""Fitting P(y = 1) = F(η), whatever the link F."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from typing import Any, Self, TypeAlias

from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from .. import _arguments as check
from .. import _core
from .._arguments import Floats, RandomState
from .._batches import Source, is_dask, open_batches, open_dask
from .._input import (
    Array,
    Matrix,
    Schema,
    learn_labels,
    learn_schema,
    read_labels,
    read_stream_classes,
)
from .._mcmc import MCMC, as_mcmc, request
from .._posterior import GaussianPosterior, Posterior, SampledPosterior, SoftmaxPosterior
from .._progress import progress_bar
from .._warn import warn_unconverged
from .background import carry_over, describe
from .base import Classifier, check_classes, require_offset
from .batched import Census, fit_source, read_rows
from .fitted import ClassifierFit
from .predictive import LINKS, refuse_classes

Solve: TypeAlias = Callable[[_core.Classifier, SimpleNamespace | None], dict[str, Any]]


class LinkClassifier(Classifier[ClassifierFit]):
    _fitted_type = ClassifierFit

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

    def fit(
        self, X: object, y: object, sample_weight: object = None, offset: object = None
    ) -> Self:
        """Fit the posterior, forgetting any earlier data.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, d)
            A Dask array or frame stays where it lies and is read several times, so persist it.
        y : array-like of shape (n,)
            Labels of any type.
        sample_weight : array-like of shape (n,), optional
            Weights count rows: weight 2 is the row twice.
        offset : array-like of shape (n,), optional
            A known term in each row's linear predictor. Predictions then need one too.
        """
        if is_dask(X):
            return self._fit_source(open_dask(X, y, sample_weight, offset))
        schema, matrix = self._learn_schema(X, all_rows=True)
        classes, codes = learn_labels(y)
        rows = read_rows(matrix, codes, sample_weight, offset)
        self._fitted = self._solve(
            schema, classes, offset is not None, lambda model, plan: model.fit(rows, plan)
        )
        return self

    def fit_batches(self, batches: object, *, progress: bool | None = None) -> Self:
        """Fit in a few passes over batches of rows. The result equals that of `fit` on all of them.

        Parameters
        ----------
        batches : iterable, or a function that returns one
            Each batch is ``(X, y)``, ``(X, y, sample_weight)`` or ``(X, y, sample_weight,
            offset)``. Every pass must give the same rows, so an iterator is refused: pass a list,
            `parquet_batches`, or a function that starts afresh.
        progress : bool, optional
            Whether to show a bar. By default as the estimator's own ``progress`` says.
        """
        with open_batches(batches, self, progress, many_passes=True) as source:
            return self._fit_source(source)

    @available_if(lambda self: self._mcmc() is None)  # type: ignore[untyped-decorator]
    def partial_fit(
        self,
        X: object,
        y: object,
        classes: object = None,
        sample_weight: object = None,
        offset: object = None,
    ) -> Self:
        """Add rows recursively, by `method`: the last Gaussian posterior is the prior of these.

        This is approximate and depends on the order of the rows; `fit_batches` is neither. The
        first batch fixes the columns' scales, and may hold one class only.

        Parameters
        ----------
        X, y, sample_weight, offset
            As in `fit`.
        classes : array-like, optional
            Every label that the stream will hold. The first call needs it.
        """
        self._update(partial(self._with_rows, X, y, classes, sample_weight, offset))
        return self

    @property
    def method_(self) -> str:
        """The method that made the posterior: "laplace", "variational" or "mcmc"."""
        return self._fit.method

    @property
    def log_evidence_(self) -> float:
        """The log marginal likelihood: Laplace's, or `elbo_`. NaN under a flat prior."""
        return self._fit.log_evidence

    @property
    def elbo_(self) -> float:
        """A variational fit's lower bound on the log marginal likelihood; for softmax, to 1%."""
        fit = self._fit
        if fit.method != "variational":
            raise AttributeError(f"elbo_ belongs to a variational fit; this one is {fit.method}.")
        return fit.log_evidence

    @property
    def prior_precision_(self) -> float | Floats:
        """The prior precision in force, in the units of X, so it can be passed back."""
        return self._fit.prior_precision

    @property
    def n_iter_(self) -> int:
        """The Newton steps that took the Hessian of all the rows, plus the variational steps."""
        return self._fit.iterations

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = not self._is_binary_only()
        return tags

    def _with_rows(
        self,
        X: object,
        y: object,
        classes: object,
        sample_weight: object,
        offset: object,
        earlier: ClassifierFit | None,
    ) -> ClassifierFit:
        labels = read_stream_classes(classes, earlier.classes if earlier else None)
        if earlier is None:
            (schema, matrix), prior = self._learn_schema(X, all_rows=False), None
        elif isinstance(earlier.posterior, GaussianPosterior):
            require_offset(earlier, offset)
            schema, matrix = earlier.schema, self._read(X, earlier)
            prior = earlier.posterior._gaussian
        else:
            raise ValueError("partial_fit cannot add rows to a sampled fit; call fit instead.")
        rows = read_rows(matrix, read_labels(y, labels), sample_weight, offset)
        fit = self._solve(
            schema, labels, offset is not None, lambda model, _: model.update(prior, rows)
        )
        carry_over(fit.posterior, earlier.posterior if earlier else None)
        if earlier is None:
            return fit
        evidence = earlier.log_evidence + fit.log_evidence
        return replace(fit, log_evidence=evidence, prior_precision=earlier.prior_precision)

    def _fit_source(self, source: Source) -> Self:
        census = source.reduce(Census.of)
        schema = census.layout.schema(drop_first=True, fit_intercept=self.fit_intercept)
        solve = partial(fit_source, source, census, schema)
        self._fitted = self._solve(schema, census.classes, census.has_offset, solve)
        return self

    def _learn_schema(self, X: object, all_rows: bool) -> tuple[Schema, Matrix]:
        return learn_schema(X, drop_first=True, fit_intercept=self.fit_intercept, all_rows=all_rows)

    def _solve(
        self, schema: Schema, classes: Array, has_offset: bool, solve: Solve
    ) -> ClassifierFit:
        check_classes(classes, self._is_binary_only())
        if has_offset and len(classes) > 2:
            refuse_classes("offset", len(classes))
        model, mcmc = self._core_model(schema, len(classes)), self._mcmc()
        posterior: Posterior
        if mcmc is None:
            result = solve(model, None)
            method = "variational" if result["variational"] else "laplace"
            posterior = _gaussian_posterior(schema, classes, result["gaussian"])
            if not result["converged"]:
                warn_unconverged(f"{method} fit")
        else:
            with progress_bar(self.progress) as report:
                result = solve(model, request(mcmc, check.generator(self.random_state), report))
            method, posterior = "mcmc", SampledPosterior._from_run(schema, result["chains"], mcmc)
            # A sampler needs no exact mode, but it does take the prior as it was left.
            learns = isinstance(self.prior_precision, str) and self.prior_precision == "evidence"
            if learns and not result["converged"]:
                warn_unconverged("search for the prior precision")
        describe(
            posterior, result, self.prior_mean, self.prior_precision, self.standardize, self._link
        )
        precision = self._precision_in_force(result["prior_precision"])
        evidence, steps = result["log_evidence"], result["iterations"]
        return ClassifierFit(posterior, classes, method, evidence, precision, steps, has_offset)

    def _core_model(self, schema: Schema, classes: int) -> _core.Classifier:
        family = LINKS[self._link].family if classes == 2 else _core.Family.softmax(classes)
        intercept = check.flag(self.fit_intercept, "fit_intercept")
        mean, precision = check.numbers(self.prior_mean, "prior_mean"), self.prior_precision
        if isinstance(precision, str):
            keyword = check.choice(precision, "prior_precision", "weak", "evidence")
            given, learns = None, keyword == "evidence"
        else:
            given, learns = check.numbers(precision, "prior_precision"), False
        method = "auto" if self._mcmc() else self.method
        return _core.Classifier(
            family,
            (schema, intercept, check.flag(self.standardize, "standardize")),
            (mean, given, learns),
            (
                check.choice(method, "method", "auto", "laplace", "variational", "mcmc"),
                check.positive(self.tol, "tol"),
                check.count(self.max_iter, "max_iter"),
            ),
        )

    def _mcmc(self) -> MCMC | None:
        return as_mcmc(self.method)

    def _is_binary_only(self) -> bool:
        return self._link != "logit" or self._mcmc() is not None

    def _precision_in_force(self, chosen: Floats) -> float | Floats:
        if not isinstance(self.prior_precision, str):
            return check.numbers(self.prior_precision, "prior_precision")
        return chosen if self.standardize or len(chosen) == 0 else float(chosen[0])


def _gaussian_posterior(schema: Schema, classes: Array, gaussian: _core.Gaussian) -> Posterior:
    if len(classes) == 2:
        return GaussianPosterior(schema, gaussian)
    return SoftmaxPosterior(schema, gaussian, tuple(map(str, classes.tolist())))
