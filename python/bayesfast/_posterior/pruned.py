"""A Gaussian posterior in which some coefficients are exactly zero."""

from dataclasses import replace

import numpy as np

from .gaussian import GaussianPosterior
from .summary import Summary


class PrunedPosterior(GaussianPosterior, kind="pruned"):
    """Gaussian over the kept columns. A pruned one has a ``mean`` and a ``std`` of 0."""

    def summary(self, level: float = 0.95) -> Summary:
        pruned = np.flatnonzero(self.std == 0).tolist()
        return replace(super().summary(level), pruned=frozenset(pruned))
