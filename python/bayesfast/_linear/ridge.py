"""Ridge regression whose two precisions are known, or chosen by the evidence."""

from operator import attrgetter
from typing import Any

from numpy.typing import ArrayLike

from .. import _arguments as check
from .. import _core
from .._arguments import Floats
from .base import LinearEstimator


class BayesianRidge(LinearEstimator):
    """Linear regression with a Gaussian prior and a Gaussian posterior.

    Parameters
    ----------
    prior_mean : float or array of shape (d,), default 0
    prior_precision : "evidence", float, or array of shape (d,) or (d, d), default "evidence"
        Numbers are a precision on the coefficients of the columns as given; 0 is flat. "evidence"
        learns one precision for all columns, at the highest maximum of the marginal likelihood.
    noise_precision : "evidence" or float, default "evidence"
        One over the noise variance.
    prior_hyperprior, noise_hyperprior : (shape, rate), optional
        Gamma priors on the learned precisions, whose mode in their logarithms is then found.
    standardize : bool, default True
        Whether a learned prior is placed on standardised columns, so that units do not matter.
    forgetting : float in (0, 1], default 1
        Each new row multiplies the weight of all earlier ones by this. The prior never fades.
    method : {"mackay", "em"}, default "mackay"
        The iteration that maximises the evidence. Both have the same fixed points.
    fit_intercept : bool, default True
        Whether to add an intercept, which has a flat prior.
    tol : float, default 1e-8
        The relative change in the ratio of the precisions at which the iteration stops.
    max_iter : int, default 300

    Attributes
    ----------
    posterior_ : GaussianPosterior
    coef_ : ndarray of shape (d,)
    intercept_ : float
    prior_precision_, noise_precision_
        The precisions in force, in the units of X and y, so they can be passed back.
    log_evidence_ : float
    n_iter_ : int
    """

    _get_arguments = attrgetter(
        *("prior_precision", "standardize", "prior_mean", "noise_precision", "prior_hyperprior"),
        *("noise_hyperprior", "forgetting", "method", "fit_intercept", "tol", "max_iter"),
    )

    def __init__(
        self,
        *,
        prior_mean: ArrayLike = 0.0,
        prior_precision: ArrayLike = "evidence",
        noise_precision: float | str = "evidence",
        prior_hyperprior: tuple[float, float] | None = None,
        noise_hyperprior: tuple[float, float] | None = None,
        standardize: bool = True,
        forgetting: float = 1.0,
        method: str = "mackay",
        fit_intercept: bool = True,
        tol: float = 1e-8,
        max_iter: int = 300,
    ) -> None:
        self.prior_mean = prior_mean
        self.prior_precision = prior_precision
        self.noise_precision = noise_precision
        self.prior_hyperprior = prior_hyperprior
        self.noise_hyperprior = noise_hyperprior
        self.standardize = standardize
        self.forgetting = forgetting
        self.method = method
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter

    @property
    def prior_precision_(self) -> Any:
        """As given; or if learned, one for each column, or a number with ``standardize=False``."""
        fit = self._fit
        learned, (given, standardize, *_) = fit.solve()[0].prior_precision, fit.arguments
        if len(learned) == 0:
            return check.numbers(given, "prior_precision")
        return learned if standardize else float(learned[0])

    @property
    def noise_precision_(self) -> float:
        """One over the noise variance."""
        return self._fit.solve()[0].noise_precision

    @property
    def n_iter_(self) -> int:
        """The steps of the evidence iteration, or 1 if nothing was learned."""
        return self._fit.solve()[0].iterations

    def _settings(self, common: tuple[int, bool, float, float | Floats]) -> _core.LinearSettings:
        prior = check.numbers_or("evidence", self.prior_precision, "prior_precision")
        noise = check.numbers_or("evidence", self.noise_precision, "noise_precision")
        known_noise = None if noise is None else check.positive(noise, "noise_precision")
        return _core.LinearSettings.ridge(
            common,
            (prior, check.gamma(self.prior_hyperprior, "prior_hyperprior")),
            (known_noise, check.gamma(self.noise_hyperprior, "noise_hyperprior")),
            check.flag(self.standardize, "standardize"),
            (
                check.choice(self.method, "method", "mackay", "em"),
                check.positive(self.tol, "tol"),
                check.count(self.max_iter, "max_iter"),
            ),
        )
