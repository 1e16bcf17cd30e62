"""One class's posterior: Σ ~ inverse-Wishart(df, scale), and μ | Σ ~ N(mean, Σ/mean_strength)."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import special

from .. import _arguments as check
from .. import _core
from .._arguments import Floats, RandomState


@dataclass(frozen=True, eq=False)
class ClassPosterior:
    """The normal-inverse-Wishart posterior of one class's mean and covariance.

    Attributes
    ----------
    label : object
        The class.
    names : tuple of str
        The d columns that the model uses. Constant and redundant ones are left out.
    count : float
        The class's rows, or their total weight. The classes' shares are Dirichlet(count + 1).
    mean : ndarray of shape (d,)
        The posterior mean of the class's mean.
    mean_strength : float
        The rows that ``mean`` is worth, the prior's included.
    df : float
        The inverse-Wishart's degrees of freedom.
    scale : ndarray of shape (d, d), or (d,) for a diagonal covariance
        The inverse-Wishart's scale. In the diagonal case each column has its own.
    """

    label: Any
    names: tuple[str, ...] = field(repr=False)
    count: float
    mean: Floats = field(repr=False)
    mean_strength: float
    df: float
    scale: Floats = field(repr=False)

    @property
    def covariance(self) -> Floats:
        """The posterior mean of the class's covariance, shaped as ``scale``."""
        return self.scale / (self._marginal_df - 2)

    def interval(self, level: float = 0.95) -> Floats:
        """Central credible intervals for the class's mean, of shape (d, 2).

        Parameters
        ----------
        level : float, default 0.95
            The probability within each interval.
        """
        squares = self.scale if self.scale.ndim == 1 else self.scale.diagonal()
        quantile = -special.stdtrit(self._marginal_df, check.tail(level))
        reach = quantile * np.sqrt(squares / (self._marginal_df * self.mean_strength))
        return np.column_stack([self.mean - reach, self.mean + reach])

    def sample(self, size: int, random_state: RandomState = None) -> tuple[Floats, Floats]:
        """Joint draws of the mean, of shape (size, d), and the covariance, (size, *scale.shape).

        Parameters
        ----------
        size : int
        random_state : int, Generator or None
        """
        size = check.draws(size, "size", 2 * self.scale.size + 1, least=0)
        seed = int(check.generator(random_state).integers(2**63))
        law = self.mean, self.mean_strength, self.df, self.scale.ravel()
        means, covariances = _core.Discriminant.sample(law, size, seed)
        return means.reshape(size, len(self.mean)), covariances.reshape(size, *self.scale.shape)

    @property
    def _marginal_df(self) -> float:
        return self.df if self.scale.ndim == 1 else self.df - len(self.mean) + 1
