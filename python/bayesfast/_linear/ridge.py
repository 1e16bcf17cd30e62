"""Ridge regression whose two precisions are known, or chosen by the evidence."""

from functools import partial
from operator import attrgetter
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.utils.metaestimators import available_if

from .. import _arguments as check
from .. import _core, _prior_lines
from .._arguments import Floats, RandomState
from .._input import Schema
from .._mcmc import MCMC, as_mcmc
from .._posterior import Tally
from .._regress import SampledFit
from .._state import State
from .base import LinearEstimator
from .fitted import LinearFit
from .sampled import SampledRidgeFit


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
    method : {"mackay", "em", "mcmc"} or MCMC, default "mackay"
        The first two maximise the evidence, and have the same fixed points. "mcmc" samples the
        coefficients and the learned precisions together, which needs a proper hyperprior on each
        of those; it has no ``partial_fit``.
    fit_intercept : bool, default True
        Whether to add an intercept, which has a flat prior.
    tol : float, default 1e-8
        The relative change in the ratio of the precisions at which the iteration stops.
    max_iter : int, default 300
    random_state : int, Generator or None
    progress : bool, optional
        Whether to show a bar while sampling. By default, after two seconds when interactive.

    Attributes
    ----------
    posterior_ : GaussianPosterior or SampledPosterior
    coef_ : ndarray of shape (d,)
    intercept_ : float
    prior_precision_, noise_precision_
        The precisions in force, in the units of X and y, so they can be passed back. For draws,
        the posterior mean of the first, and one over that of the noise variance. If the evidence
        alone chose both, from ν < 8 degrees of freedom, they are ν/8 times those at its maximum.
    log_evidence_ : float
        At the maximum. Draws have none; compare them by `loo`.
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
        method: str | MCMC = "mackay",
        fit_intercept: bool = True,
        tol: float = 1e-8,
        max_iter: int = 300,
        random_state: RandomState = None,
        progress: bool | None = None,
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
        self.random_state = random_state
        self.progress = progress

    @available_if(lambda self: as_mcmc(self.method) is None)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: object, y: object, sample_weight: object = None) -> Self:
        """Add rows, at O(d²) each. The result equals that of `fit` on all rows so far.

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`.
        """
        return super().partial_fit(X, y, sample_weight)

    @property
    def prior_precision_(self) -> Any:
        """As given; or if learned, one for each column, or a number with ``standardize=False``."""
        fit = self._fit
        if isinstance(fit, SampledRidgeFit):
            return fit.prior_precision
        learned, (given, standardize, *_) = fit.solve()[0].prior_precision, fit.arguments
        if len(learned) == 0:
            return check.numbers(given, "prior_precision")
        return learned if standardize else float(learned[0])

    @property
    def noise_precision_(self) -> float:
        """One over the noise variance."""
        fit = self._fit
        return (fit.solve()[0] if isinstance(fit, LinearFit) else fit.sampled).noise_precision

    @property
    def n_iter_(self) -> int:
        """The steps of the evidence iteration, or 1 if nothing was learned, or of each chain."""
        fit = self._fit
        return fit.solve()[0].iterations if isinstance(fit, LinearFit) else fit.sampled.steps

    def _fit_summary(self, schema: Schema, summary: _core.Summary) -> LinearFit | SampledRidgeFit:
        if (mcmc := as_mcmc(self.method)) is None:
            return super()._fit_summary(schema, summary)
        sample = partial(_core.sample_ridge, summary, self._settings_for(schema))
        fit = SampledFit.draw(schema, sample, mcmc, self.random_state, self.progress)
        fit.posterior._describe(
            _prior_lines.ridge(self._get_arguments(self)), Tally.of_summary(summary)
        )
        if (draws := fit.posterior.hyper_draws.get("prior_precision")) is None:
            return SampledRidgeFit(fit, check.numbers(self.prior_precision, "prior_precision"))
        units = summary.scales(self.fit_intercept) ** 2 if self.standardize else 1.0
        return SampledRidgeFit(fit, float(draws.mean()) * units)

    @classmethod
    def _fit_from_state(cls, state: State) -> LinearFit | SampledRidgeFit:
        return (SampledRidgeFit if "sampled" in state else LinearFit).from_state(state)

    def _settings(self, common: tuple[int, bool, float, float | Floats]) -> _core.LinearSettings:
        prior = check.numbers_or("evidence", self.prior_precision, "prior_precision")
        noise = check.numbers_or("evidence", self.noise_precision, "noise_precision")
        known_noise = None if noise is None else check.positive(noise, "noise_precision")
        method = "mcmc" if isinstance(self.method, MCMC) else self.method
        return _core.LinearSettings.ridge(
            common,
            (prior, check.gamma(self.prior_hyperprior, "prior_hyperprior")),
            (known_noise, check.gamma(self.noise_hyperprior, "noise_hyperprior")),
            check.flag(self.standardize, "standardize"),
            (
                check.choice(method, "method", "mackay", "em", "mcmc"),
                check.positive(self.tol, "tol"),
                check.count(self.max_iter, "max_iter"),
            ),
        )
