"""Regression under priors that shrink small coefficients hard and leave large ones alone."""

from functools import partial

import numpy as np

from .. import _arguments as check
from .. import _core, _prior_lines
from .._arguments import RandomState
from .._input import Schema
from .._mcmc import MCMC, as_mcmc
from .._posterior import GaussianPosterior, Tally
from .._regress import ClosedFormPredictive, SampledFit, SummaryRegressor, WithoutEvidence
from .._state import State
from .._warn import warn_unconverged
from .fitted import ApproximateFit


class ShrinkageRegression(WithoutEvidence, SummaryRegressor[SampledFit | ApproximateFit]):
    """Linear regression with a horseshoe, Laplace or Student-t prior on the coefficients.

    Each coefficient is N(0, σ²τ²w), with noise sd σ, a global scale τ and its own variance w.

    Parameters
    ----------
    prior : {"horseshoe", "laplace", "student_t"}, default "horseshoe"
        "laplace" is the Bayesian lasso of Park and Casella (2008).
    hyperprior : (shape, rate), optional
        For "laplace", the gamma prior on λ² = 1/τ²; by default τ is half-t instead. For
        "student_t", that on each 1/(τ²w); by default the shape is 1 and the rate is learned. The
        horseshoe takes none.
    standardize : bool, default True
        Whether the prior is placed on standardised columns, so that units do not matter.
    method : {"mcmc", "variational", "em"} or MCMC, default "mcmc"
        Gibbs sampling, variational Bayes, or EM to the joint mode at the variational τ. The
        horseshoe is only sampled, and EM needs more rows than parameters.
    fit_intercept : bool, default True
        Whether to add an intercept, which has a flat prior.
    tol : float, default 1e-8
        The gain in the variational bound, or in the log posterior, at which iteration stops.
    max_iter : int, default 3000
    random_state : int, Generator or None
    progress : bool, optional
        Whether to show a bar while sampling. By default, after two seconds when interactive.

    Attributes
    ----------
    posterior_ : SampledPosterior or GaussianPosterior
        ``hyper_draws`` holds "noise_sd" and, where it is learned, "global_scale".
    coef_ : ndarray of shape (d,)
    intercept_ : float
    noise_precision_, global_scale_ : float
    elbo_ : float
        For "variational". No method gives ``log_evidence_``; compare models by `loo`.
    n_iter_ : int
    """

    def __init__(
        self,
        *,
        prior: str = "horseshoe",
        hyperprior: tuple[float, float] | None = None,
        standardize: bool = True,
        method: str | MCMC = "mcmc",
        fit_intercept: bool = True,
        tol: float = 1e-8,
        max_iter: int = 3000,
        random_state: RandomState = None,
        progress: bool | None = None,
    ) -> None:
        self.prior = prior
        self.hyperprior = hyperprior
        self.standardize = standardize
        self.method = method
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.progress = progress

    @property
    def noise_precision_(self) -> float:
        """One over the noise variance: its posterior mean, or for "em" its mode."""
        return self._fit.noise_precision

    @property
    def global_scale_(self) -> float:
        """The learned τ; for draws, its posterior median."""
        fit = self._fit
        if isinstance(fit, ApproximateFit):
            return fit.global_scale
        if "global_scale" not in fit.posterior.hyper_draws:
            raise AttributeError("global_scale_ is not learned: hyperprior fixes it.")
        return float(np.median(fit.posterior.hyper_draws["global_scale"]))

    @property
    def elbo_(self) -> float:
        """The variational bound on log p(y | τ), plus the log prior density of a learned log τ."""
        fit = self._fit
        if not (isinstance(fit, ApproximateFit) and fit.method == "variational"):
            raise AttributeError("elbo_ is defined only for method='variational'.")
        return fit.objectives[-1]

    @property
    def n_iter_(self) -> int:
        """The iterations taken; for draws, each chain's steps after warm-up."""
        return self._fit.steps

    def _fit_summary(self, schema: Schema, summary: _core.Summary) -> SampledFit | ApproximateFit:
        fit = self._solve(schema, summary)
        prior = _prior_lines.shrinkage(*self._prior(), self.standardize)
        fit.predictive.posterior._describe(
            prior, Tally.of_summary(summary), fit.noise_precision**-0.5
        )
        return fit

    def _solve(self, schema: Schema, summary: _core.Summary) -> SampledFit | ApproximateFit:
        intercept = check.flag(self.fit_intercept, "fit_intercept")
        model = summary, (intercept, check.flag(self.standardize, "standardize")), self._prior()
        stopping = check.positive(self.tol, "tol"), check.count(self.max_iter, "max_iter")
        if mcmc := as_mcmc(self.method):
            sample = partial(_core.sample_shrinkage, *model)
            return SampledFit.draw(schema, sample, mcmc, self.random_state, self.progress)
        method = check.choice(self.method, "method", "mcmc", "variational", "em")
        found = _core.approximate_shrinkage(*model, (method, *stopping))
        if not found["converged"]:
            warn_unconverged(f"{method} iteration")
        posterior = GaussianPosterior(schema, found["gaussian"])
        predictive = ClosedFormPredictive(posterior, found["noise_scale"])
        return ApproximateFit(predictive, method, found["global_scale"], found["objectives"])

    def _prior(self) -> tuple[str, tuple[float, float] | None]:
        family = check.choice(self.prior, "prior", "horseshoe", "laplace", "student_t")
        if self.hyperprior is None:
            return family, None
        if family == "horseshoe":
            raise ValueError("hyperprior is for 'laplace' and 'student_t', not the horseshoe.")
        hyperprior = check.gamma(self.hyperprior, "hyperprior")
        if min(hyperprior) == 0:
            raise ValueError(f"hyperprior's shape and rate must be above 0, not {hyperprior}.")
        return family, hyperprior

    @classmethod
    def _fit_from_state(cls, state: State) -> SampledFit | ApproximateFit:
        return (SampledFit if "sampled" in state else ApproximateFit).from_state(state)
