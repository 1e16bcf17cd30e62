"""P(y = k) ∝ exp(xᵀβₖ). The Hessian's blocks are Xᵀdiag(pₖδₖₗ − pₖpₗ)X.

Averages over a Gaussian use a full grid on each row's K − 1 differences, so K must be small.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import log_softmax, roots_hermitenorm

from .arrays import Array

GRID_POINTS = 1_000


def log_probabilities(design: Array, mean: Array, cov: Array | None) -> tuple[Array, Array]:
    """Return log p, of shape (rows, classes, points), and the masses of the points."""
    width = design.shape[1]
    classes = len(mean) // width
    logits, masses = (design @ mean.reshape(classes, width).T)[:, :, None], np.ones(1)
    if cov is not None:
        axis, axis_masses = roots_hermitenorm(round(GRID_POINTS ** (1 / (classes - 1))))
        grid = np.array(list(product(range(len(axis)), repeat=classes - 1)))
        masses = np.prod(axis_masses[grid] / axis_masses.sum(), axis=1)
        blocks = cov.reshape(classes, width, classes, width)
        joint = np.einsum("ia,kalb,ib->ikl", design, blocks, design)
        centring = np.eye(classes) - 1 / classes
        values, vectors = np.linalg.eigh(centring @ joint @ centring)
        logits = logits + vectors[:, :, 1:] * np.sqrt(np.abs(values[:, None, 1:])) @ axis[grid].T
    return log_softmax(logits, axis=1), masses


@dataclass(frozen=True)
class SoftmaxLikelihood:
    design: Array
    indicators: Array
    weights: Array

    def __call__(self, mean: Array, cov: Array | None) -> tuple[float, Array, Array]:
        """Return ℓ, its gradient and its negated Hessian: at `mean`, or averaged about it."""
        logs, masses = log_probabilities(self.design, mean, cov)
        chances, weighted = np.exp(logs), self.design * self.weights[:, None]
        singles, pairs = chances @ masses, (chances * masses) @ chances.transpose(0, 2, 1)
        classes = range(singles.shape[1])
        curvatures = singles[:, :, None] * np.eye(len(classes)) - pairs
        hessian = np.block(
            [[weighted.T * curvatures[:, k, j] @ self.design for j in classes] for k in classes]
        )
        value = float(self.weights @ np.sum(self.indicators * (logs @ masses), axis=1))
        return value, ((self.indicators - singles).T @ weighted).ravel(), hessian
