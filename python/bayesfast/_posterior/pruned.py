"""A Gaussian posterior in which some coefficients are exactly zero."""

from dataclasses import replace

from .. import _core
from .._input import Schema
from .gaussian import GaussianPosterior
from .summary import Summary


class PrunedPosterior(GaussianPosterior, kind="pruned"):
    """Gaussian over the kept columns. A pruned one has a ``mean`` and a ``std`` of 0."""

    def summary(self, level: float = 0.95) -> Summary:
        return replace(super().summary(level), pruned=self.std == 0)

    def _like(self, schema: Schema, gaussian: _core.Gaussian) -> GaussianPosterior:
        return PrunedPosterior(schema, gaussian)
