"""Linear regression with unknown noise, under the conjugate normal-gamma prior."""

import math
from operator import attrgetter
from typing import cast

from numpy.typing import ArrayLike

from .. import _arguments as check
from .. import _core
from .._arguments import Floats
from .._posterior import NormalGammaPosterior
from .base import LinearEstimator


class BayesianLinearRegression(LinearEstimator):
    """Linear regression with exact Student-t inference.

    The prior is β | γ ~ N(m₀, (γΛ₀)⁻¹) and γ ~ Gamma(a₀, b₀), where γ is the noise precision. By
    default the results are those of least squares, and they stay finite where that has none.

    Parameters
    ----------
    prior_mean : float or array of shape (d,), default 0
        m₀.
    prior_strength : "auto", float, or array of shape (d,) or (d, d), default "auto"
        Λ₀: the prior precision in units of the noise precision, on the columns as given; 0 is
        flat. "auto" is flat wherever the data speak, weak along redundant columns, and learned if
        no residual degree of freedom is left.
    noise_prior : (shape, rate), optional
        (a₀, b₀). By default p(γ) ∝ 1/γ; (-0.5, 0) is flat on the noise sd.
    forgetting : float in (0, 1], default 1
        Each new row multiplies the weight of all earlier ones by this. The prior never fades.
    fit_intercept : bool, default True
        Whether to add an intercept, which has a flat prior.

    Attributes
    ----------
    posterior_ : NormalGammaPosterior
    coef_ : ndarray of shape (d,)
    intercept_ : float
    log_evidence_ : float
    """

    _drops_first_level = True
    _get_arguments = attrgetter(
        "prior_mean", "prior_strength", "noise_prior", "forgetting", "fit_intercept"
    )

    def __init__(
        self,
        *,
        prior_mean: ArrayLike = 0.0,
        prior_strength: ArrayLike = "auto",
        noise_prior: tuple[float, float] | None = None,
        forgetting: float = 1.0,
        fit_intercept: bool = True,
    ) -> None:
        self.prior_mean = prior_mean
        self.prior_strength = prior_strength
        self.noise_prior = noise_prior
        self.forgetting = forgetting
        self.fit_intercept = fit_intercept

    @property
    def posterior_(self) -> NormalGammaPosterior:
        """The posterior of the intercept, the coefficients and the noise."""
        return cast(NormalGammaPosterior, self._fit.predictive.posterior)

    def _settings(self, common: tuple[int, bool, float, float | Floats]) -> _core.LinearSettings:
        strength = check.numbers_or("auto", self.prior_strength, "prior_strength")
        noise = check.gamma(self.noise_prior, "noise_prior", least_shape=-math.inf)
        return _core.LinearSettings.normal_gamma(common, strength, noise)
