"""p(y | s) ∝ |I + vXₛᵀXₛ|^(−½)·(yᵀy − yᵀXₛ(XₛᵀXₛ + I/v)⁻¹Xₛᵀy)^(−n/2) for a subset s."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy import special

from .arrays import Array
from .gibbs import GibbsRegressor, Standardised


@dataclass(kw_only=True, eq=False)
class SpikeSlabRegression(GibbsRegressor):
    """Flips one switch at a time, with β and σ² integrated out."""

    inclusion_prior: float | None = None
    slab_variance: float | None = None

    @property
    def inclusion_probability_(self) -> Array:
        return np.asarray(np.mean(self.draws_[:, int(self.fit_intercept) :] != 0, axis=0))

    def enumerate(self, X: Array, y: Array) -> Array:
        """Return the exact inclusion probabilities, from all 2ᵈ subsets and a grid of log v."""
        data = self._standardise(X, y)
        subsets = np.array(list(product([False, True], repeat=X.shape[1])))
        given = self.slab_variance
        variances = np.exp(np.linspace(-4, 16, 81)) if given is None else np.array([given])
        log_prior = -np.log(variances) - 1 / variances
        scores = [self._score(data, subset, variances) + log_prior for subset in subsets]
        return np.asarray(special.softmax(special.logsumexp(scores, axis=1)) @ subsets)

    def _score(self, data: Standardised, subset: NDArray[np.bool_], variances: Array) -> Array:
        """Return log p(y | s, v) + log p(s) for each v."""
        values, vectors = np.linalg.eigh(data.gram[subset][:, subset])
        shifted = values + 1 / variances[:, None]
        squares = data.total - (1 / shifted) @ (data.overlaps[subset] @ vectors) ** 2
        fit = np.log(shifted * variances[:, None]).sum(axis=1) + data.count * np.log(squares)
        size, columns = len(values), len(subset)
        if self.inclusion_prior is None:
            return np.asarray(special.betaln(1 + size, 2 * columns - size) - fit / 2)
        return np.asarray(size * special.logit(self.inclusion_prior) - fit / 2)

    def _chain(self, data: Standardised, rng: np.random.Generator) -> Iterator[tuple[Array, float]]:
        subset = np.zeros(len(data.overlaps), dtype=bool)
        variance = np.array([self.slab_variance or 1.0])
        while True:
            current = self._score(data, subset, variance)[0]
            for column, threshold in enumerate(rng.logistic(size=len(subset))):
                subset[column] ^= True
                flipped = self._score(data, subset, variance)[0]
                if flipped - current > threshold:
                    current = flipped
                else:
                    subset[column] ^= True
            gram, overlaps = data.gram[subset][:, subset], data.overlaps[subset]
            penalties, coef = np.full(len(gram), 1 / variance[0]), np.zeros(len(subset))
            squares = data.total - overlaps @ np.linalg.solve(gram + np.diag(penalties), overlaps)
            noise = float(squares / rng.chisquare(data.count))
            part = Standardised(gram, overlaps, data.total, data.count)
            coef[subset] = part.draw_coef(penalties, noise, rng)
            if self.slab_variance is None:
                variance[0] = (1 + coef @ coef / (2 * noise)) / rng.gamma(1 + len(gram) / 2)
            yield coef, noise
