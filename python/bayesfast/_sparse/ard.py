"""Linear regression that learns which columns matter."""

import numpy as np
from sklearn.feature_selection import SelectorMixin

from .. import _arguments as check
from .. import _core, _prior_lines
from .._arguments import Floats
from .._input import Array, Schema
from .._posterior import Tally
from .._regress import SummaryRegressor
from .fitted import SparseEstimator, SparseFit


class ARDRegression(
    SelectorMixin,  # type: ignore[misc]
    SummaryRegressor[SparseFit],
    SparseEstimator[SparseFit],
):
    """Automatic relevance determination: βⱼ ~ N(0, 1/αⱼ), with each αⱼ chosen by the evidence.

    An infinite αⱼ prunes its column. `get_support` tells which columns of X are kept, and
    `transform` selects them. The posterior takes the choice of columns as known.

    Parameters
    ----------
    min_gain : "auto" or float, default "auto"
        The least that a column must add to the log evidence to be kept. 0 is plain evidence
        maximisation, which fits noise when d is near or above n. "auto" is 0 up to d = n/10, and
        rises to log d at d = n.
    prior_hyperprior, noise_hyperprior : (shape, rate), optional
        Gamma priors on each standardised column's precision and on the noise precision, whose mode
        in their logarithms is then found. Columns are pruned on the evidence alone.
    fit_intercept : bool, default True
        Whether to add an intercept, which has a flat prior.
    tol : float, default 1e-8
        The search stops when no step would add this much to the log evidence.
    max_iter : int, default 100,000
        The most steps, each of which adds, re-estimates or deletes one column.

    Attributes
    ----------
    posterior_ : PrunedPosterior
    coef_ : ndarray of shape (d,)
    intercept_ : float
    prior_precision_ : ndarray of shape (d,)
    noise_precision_, log_evidence_ : float
    n_iter_ : int
    """

    _fitted_type = SparseFit

    def __init__(
        self,
        *,
        min_gain: float | str = "auto",
        prior_hyperprior: tuple[float, float] | None = None,
        noise_hyperprior: tuple[float, float] | None = None,
        fit_intercept: bool = True,
        tol: float = 1e-8,
        max_iter: int = 100_000,
    ) -> None:
        self.min_gain = min_gain
        self.prior_hyperprior = prior_hyperprior
        self.noise_hyperprior = noise_hyperprior
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter

    @property
    def prior_precision_(self) -> Floats:
        """Each coefficient's precision, in the units of X and y; infinite where it is pruned."""
        fit = self._fit
        precisions = np.full(fit.schema.n_columns, np.inf)
        precisions[fit.kept] = fit.prior_precision
        return precisions

    @property
    def noise_precision_(self) -> float:
        """One over the noise variance."""
        return self._fit.noise_precision

    def _get_support_mask(self) -> Array:
        """A column of categories is kept if any of its levels is."""
        fit = self._fit
        widths = fit.schema.widths
        mask = np.zeros(len(widths), bool)
        mask[np.repeat(np.arange(len(widths)), widths)[fit.kept]] = True
        return mask

    def _fit_summary(self, schema: Schema, summary: _core.Summary) -> SparseFit:
        hyperpriors = (
            check.gamma(self.prior_hyperprior, "prior_hyperprior"),
            check.gamma(self.noise_hyperprior, "noise_hyperprior"),
        )
        result = _core.fit_ard(summary, self._least_gain(), hyperpriors, self._search())
        fit = SparseFit.from_result(schema, result)
        prior = _prior_lines.relevance("column", len(fit.kept), self.prior_hyperprior)
        fit.posterior._describe(prior, Tally.of_summary(summary), fit.predictive.noise_scale)
        return fit
