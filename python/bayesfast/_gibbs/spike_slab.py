"""Regression that averages over which columns belong in the model."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from .. import _arguments as check
from .. import _core, _prior_lines
from .._arguments import Floats, RandomState
from .._input import Schema
from .._mcmc import MCMC, as_mcmc
from .._posterior import Tally
from .._regress import SampledFit, SummaryRegressor, WithoutEvidence


class SpikeSlabRegression(WithoutEvidence, SummaryRegressor[SampledFit]):
    """Linear regression in which each coefficient is either exactly zero or Gaussian.

    Coefficients and predictions are averaged over subsets of the columns.

    Parameters
    ----------
    inclusion_prior : float in (0, 1), optional
        The prior probability that a column is in the model. By default it is learned, under a
        Beta(1, d) prior.
    slab_variance : float, optional
        The prior variance of an included coefficient, in units of the noise variance. By default
        it is learned, under an inverse-gamma(1, 1) prior.
    standardize : bool, default True
        Whether the slab is placed on standardised columns, so that units do not matter.
    method : "mcmc" or MCMC, default "mcmc"
    fit_intercept : bool, default True
        Whether to add an intercept, which has a flat prior.
    random_state : int, Generator or None
    progress : bool, optional
        Whether to show a bar. By default, after two seconds when interactive.

    Attributes
    ----------
    posterior_ : SampledPosterior
        ``hyper_draws`` holds "noise_sd" and, if learned, "slab_variance" and "inclusion_prior".
        Draws give no ``log_evidence_``; compare models by `loo`.
    coef_, inclusion_probability_ : ndarray of shape (d,)
    intercept_, noise_precision_ : float
    n_iter_ : int
    """

    _fitted_type = SampledFit

    def __init__(
        self,
        *,
        inclusion_prior: float | None = None,
        slab_variance: float | None = None,
        standardize: bool = True,
        method: str | MCMC = "mcmc",
        fit_intercept: bool = True,
        random_state: RandomState = None,
        progress: bool | None = None,
    ) -> None:
        self.inclusion_prior = inclusion_prior
        self.slab_variance = slab_variance
        self.standardize = standardize
        self.method = method
        self.fit_intercept = fit_intercept
        self.random_state = random_state
        self.progress = progress

    def get_support(self, threshold: float = 0.5) -> NDArray[np.bool_]:
        """Marks the columns whose inclusion probability is above ``threshold``.

        Parameters
        ----------
        threshold : float in [0, 1], default 0.5
        """
        if not 0 <= check.number(threshold, "threshold") <= 1:
            raise ValueError(f"threshold must be between 0 and 1, not {threshold}.")
        return self.inclusion_probability_ > threshold

    @property
    def inclusion_probability_(self) -> Floats:
        """The share of the draws in which each coefficient is not zero."""
        posterior = self._fit.posterior
        shares: Floats = np.mean(posterior._pooled[:, posterior._has_intercept :] != 0, axis=0)
        return shares

    @property
    def noise_precision_(self) -> float:
        """One over the posterior mean of the noise variance."""
        return self._fit.noise_precision

    @property
    def n_iter_(self) -> int:
        """Each chain's steps after warm-up."""
        return self._fit.steps

    def _fit_summary(self, schema: Schema, summary: _core.Summary) -> SampledFit:
        intercept = check.flag(self.fit_intercept, "fit_intercept")
        design = intercept, check.flag(self.standardize, "standardize")
        sample = partial(_core.sample_spike_slab, summary, design, self._prior())
        if (mcmc := as_mcmc(self.method)) is None:
            raise ValueError(f"method must be 'mcmc' or a bayesfast.MCMC, not {self.method!r}.")
        fit = SampledFit.draw(schema, sample, mcmc, self.random_state, self.progress)
        prior = _prior_lines.spike_slab(*self._prior(), self.standardize)
        fit.posterior._describe(prior, Tally.of_summary(summary))
        return fit

    def _prior(self) -> tuple[float | None, float | None]:
        share, variance = self.inclusion_prior, self.slab_variance
        if share is not None and not 0 < check.number(share, "inclusion_prior") < 1:
            raise ValueError(f"inclusion_prior must be above 0 and below 1, not {share}.")
        return share, None if variance is None else check.positive(variance, "slab_variance", 1e100)
