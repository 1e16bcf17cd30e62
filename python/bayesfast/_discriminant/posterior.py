"""One class's posterior: Σ ~ inverse-Wishart(df, scale), and μ | Σ ~ N(mean, Σ/mean_strength)."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import special

from .. import _arguments as check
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
        size = check.draws(size, "size", 4 * self.scale.size + 1, least=0)
        rng = check.generator(random_state)
        normals = rng.standard_normal((size, len(self.mean))) / np.sqrt(self.mean_strength)
        if self.scale.ndim == 1:
            variances = self.scale / rng.chisquare(self.df, normals.shape)
            return self.mean + np.sqrt(variances) * normals, variances
        roots = self._draw_roots(size, rng)
        return self.mean + (roots @ normals[..., None])[..., 0], roots @ roots.mT

    @property
    def _marginal_df(self) -> float:
        return self.df if self.scale.ndim == 1 else self.df - len(self.mean) + 1

    def _draw_roots(self, size: int, rng: np.random.Generator) -> Floats:
        """Square roots of covariances, by Bartlett's decomposition of their inverses."""
        columns, units = np.arange(len(self.mean)), np.sqrt(self.scale.diagonal())
        lower = np.tril(rng.standard_normal((size, *self.scale.shape)))
        lower[:, columns, columns] = np.sqrt(rng.chisquare(self.df - columns, (size, len(columns))))
        # Unlike Cholesky's root, this one exists however collinear the columns are.
        values, vectors = np.linalg.eigh(self.scale / np.outer(units, units))
        root: Floats = units[:, None] * vectors * np.sqrt(np.maximum(values, 0))
        return root @ np.linalg.inv(lower).mT
