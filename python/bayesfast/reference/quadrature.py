"""E[f(θ)] = Σ f(θₖ)π(θₖ) / Σ π(θₖ) over an even grid: exact answers in one or two dimensions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import logsumexp, softmax

from .arrays import Array


@dataclass(frozen=True)
class Marginals:
    """Each coordinate's grid and the probability of its points, one coordinate a row."""

    grids: Array
    masses: Array
    log_normaliser: float

    @property
    def mean(self) -> Array:
        return np.asarray(np.sum(self.masses * self.grids, axis=1))

    @property
    def std(self) -> Array:
        variances: Array = np.sum(self.masses * (self.grids - self.mean[:, None]) ** 2, axis=1)
        return np.sqrt(variances)

    def quantile(self, probability: float) -> Array:
        """Return each coordinate's marginal quantile."""
        quantiles = []
        for grid, mass in zip(self.grids, self.masses, strict=True):
            # A running sum would be the one step whose error falls only with the spacing squared.
            fine = np.linspace(grid[0], grid[-1], 50 * len(grid))
            cumulative = CubicSpline(grid, mass).antiderivative()(fine)
            quantiles.append(np.interp(probability, cumulative / cumulative[-1], fine))
        return np.array(quantiles)


def quadrature(
    log_density: Callable[[Array], float],
    bounds: Sequence[tuple[float, float]],
    points: int = 201,
) -> Marginals:
    """Integrate a smooth, unnormalised density over a box, one (low, high) a coordinate.

    The density must be negligible at the edges, and the grid's spacing under its narrowest sd.
    """
    grids = np.array([np.linspace(low, high, points) for low, high in bounds])
    log_values = np.array([log_density(np.array(point)) for point in product(*grids)])
    joint = softmax(log_values).reshape([points] * len(grids))
    masses = [np.moveaxis(joint, axis, 0).reshape(points, -1).sum(1) for axis in range(len(grids))]
    log_cell_volume = np.log(grids[:, 1] - grids[:, 0]).sum()
    return Marginals(grids, np.array(masses), float(logsumexp(log_values) + log_cell_volume))
