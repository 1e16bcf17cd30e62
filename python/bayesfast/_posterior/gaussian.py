"""Posteriors in closed form: a Gaussian, and the Student-t that an unknown noise makes of it."""

import math
from typing import Any, Self

import numpy as np
from scipy import special

from .. import _arguments as check
from .. import _core
from .._arguments import Floats, RandomState
from .._cached import cached_property
from .._input import Schema
from .._state import State
from .base import Posterior, read_only


class GaussianPosterior(Posterior, kind="gaussian"):
    """A multivariate normal posterior. For a Laplace fit, ``mean`` is the mode."""

    _gaussian: _core.Gaussian

    def __init__(self, schema: Schema, gaussian: _core.Gaussian) -> None:
        self.__dict__.update(_schema=schema, _gaussian=gaussian)

    @cached_property
    def mean(self) -> Floats:
        """The means, of shape (p,)."""
        return read_only(self._gaussian.mean())

    @cached_property
    def std(self) -> Floats:
        """The standard deviations, of shape (p,)."""
        return read_only(self._scale * np.where(self._scale > 0, math.sqrt(self._inflation), 0.0))

    @cached_property
    def cov(self) -> Floats:
        """The covariance matrix, of shape (p, p), built when first asked for."""
        return read_only(self._inflated(self._gaussian.covariance()))

    def interval(self, level: float = 0.95) -> Floats:
        reach = self._quantile(level) * self._scale
        return np.column_stack([self.mean - reach, self.mean + reach])

    def sample(self, size: int, random_state: RandomState = None) -> Floats:
        size = check.draws(size, "size", self._gaussian.parameters + 3, least=0)
        return self._draw(size, check.generator(random_state))[0]

    @cached_property
    def _scale(self) -> Floats:
        return read_only(self._gaussian.deviations())

    @property
    def _inflation(self) -> float:
        """A variance over its squared scale."""
        return 1.0

    def _inflated(self, scale_matrix: Floats) -> Floats:
        inflation = self._inflation
        if math.isinf(inflation):
            np.copysign(math.inf, scale_matrix, out=scale_matrix, where=scale_matrix != 0)
        elif inflation != 1:
            scale_matrix *= inflation
        return scale_matrix

    def _quantile(self, level: float) -> float:
        """Half of a central interval, in scales."""
        return -float(special.ndtri(check.tail(level)))

    def _log_density(self, standardised: Floats) -> Floats:
        return -0.5 * (standardised**2 + math.log(math.tau))

    def _draw(self, size: int, rng: np.random.Generator) -> tuple[Floats, Floats | float]:
        """Draws, and the factor by which each one's noise differs from the noise scale."""
        draws = rng.standard_normal((size, self._gaussian.parameters))
        self._gaussian.colour(draws)
        return draws, 1.0

    def _cumulative(self, standardised: Floats) -> Floats:
        return special.ndtr(standardised)

    def _chance_positive(self) -> Floats:
        certain = np.where(self.mean > 0, math.inf, -math.inf)
        return self._cumulative(np.divide(self.mean, self._scale, certain, where=self._scale > 0))

    def _combined(self, schema: Schema, weights: Floats) -> "GaussianPosterior":
        return self._like(schema, self._gaussian.combine(weights))

    def _like(self, schema: Schema, gaussian: _core.Gaussian) -> "GaussianPosterior":
        """This kind of distribution, with another location and scale."""
        return GaussianPosterior(schema, gaussian)

    def _chains(
        self, draws: int, chains: int, random_state: RandomState
    ) -> tuple[Floats, dict[str, Floats]]:
        shape = check.count(chains, "chains"), check.count(draws, "draws")
        size = check.draws(math.prod(shape), "draws times chains", self._gaussian.parameters + 4)
        values, factors = self._draw(size, check.generator(random_state))
        return values.reshape(*shape, -1), self._noise_draws(factors, shape)

    def _noise_draws(self, factors: Floats | float, shape: tuple[int, int]) -> dict[str, Floats]:
        return {}

    def _notes(self) -> tuple[str, ...]:
        noise = self._background.noise_scale
        return () if noise is None else (f"Normal; noise sd {noise:.4g}",)

    def _own_state(self) -> State:
        return {"gaussian": self._gaussian.to_state()}

    @classmethod
    def _from_own_state(cls, schema: Schema, state: State) -> Self:
        return cls(schema, _core.Gaussian.from_state(state["gaussian"], schema.n_columns))


class NormalGammaPosterior(GaussianPosterior, kind="normal_gamma"):
    """Student-t coefficients, with a gamma posterior for the noise precision.

    Attributes
    ----------
    df : float
        The degrees of freedom. ``std`` and ``cov`` are infinite for ``df`` of 2 or less.
    """

    df: float
    _noise_gamma: tuple[float, float]

    def __init__(
        self, schema: Schema, gaussian: _core.Gaussian, df: float, noise_gamma: tuple[float, float]
    ) -> None:
        self.__dict__.update(_schema=schema, _gaussian=gaussian, df=df, _noise_gamma=noise_gamma)

    @property
    def scale(self) -> Floats:
        """The Student-t scales, which under the default prior are the classical standard errors."""
        return self._scale

    @property
    def noise_precision(self) -> Any:
        """The posterior of 1/σ², as a frozen SciPy gamma distribution."""
        from scipy.stats import gamma  # slow to import

        return gamma(self._noise_gamma[0], scale=1 / self._noise_gamma[1])

    @property
    def noise_variance(self) -> Any:
        """The posterior of σ², as a frozen SciPy inverse-gamma distribution."""
        from scipy.stats import invgamma

        return invgamma(self._noise_gamma[0], scale=self._noise_gamma[1])

    @property
    def _inflation(self) -> float:
        return self.df / (self.df - 2) if self.df > 2 else math.inf

    def _quantile(self, level: float) -> float:
        return -float(special.stdtrit(self.df, check.tail(level)))

    def _log_density(self, standardised: Floats) -> Floats:
        constant = float(special.betaln(self.df / 2, 0.5)) + 0.5 * math.log(self.df)
        return -(self.df + 1) / 2 * np.log1p(standardised**2 / self.df) - constant

    def _draw(self, size: int, rng: np.random.Generator) -> tuple[Floats, Floats | float]:
        # A bandit draws one at a time, and scalar arithmetic is several times quicker.
        squares = rng.chisquare(self.df) if size == 1 else rng.chisquare(self.df, (size, 1))
        factors = (self.df / (squares + 1e-200)) ** 0.5
        draws = rng.standard_normal((size, self._gaussian.parameters))
        draws *= factors
        self._gaussian.colour(draws)
        return draws, factors

    def _cumulative(self, standardised: Floats) -> Floats:
        return np.asarray(special.stdtr(self.df, standardised), np.float64)

    def _like(self, schema: Schema, gaussian: _core.Gaussian) -> GaussianPosterior:
        return NormalGammaPosterior(schema, gaussian, self.df, self._noise_gamma)

    def _noise_draws(self, factors: Floats | float, shape: tuple[int, int]) -> dict[str, Floats]:
        # Each draw keeps its rank, since under a mixture of strengths the noise has its own shape.
        rank = special.chdtr(self.df, self.df / np.reshape(factors, shape) ** 2)
        gamma_shape, rate = self._noise_gamma
        return {"noise_sd": np.sqrt(rate / special.gammaincinv(gamma_shape, rank))}

    def _notes(self) -> tuple[str, ...]:
        noise = math.sqrt(self._noise_gamma[1] / self._noise_gamma[0])
        return (f"Student-t with {self.df:g} degrees of freedom; noise sd {noise:.4g}",)

    def _own_state(self) -> State:
        return super()._own_state() | {"df": self.df, "noise_gamma": list(self._noise_gamma)}

    @classmethod
    def _from_own_state(cls, schema: Schema, state: State) -> Self:
        gaussian = _core.Gaussian.from_state(state["gaussian"], schema.n_columns)
        shape, rate = state["noise_gamma"]
        return cls(schema, gaussian, state["df"], (shape, rate))
