"""The fitted record of a ridge regression that was sampled."""

from typing import NamedTuple, Self

from .._arguments import Floats
from .._input import Schema
from .._regress import Predictive, SampledFit
from .._state import State


class SampledRidgeFit(NamedTuple):
    """``prior_precision`` is as given, or its posterior mean in the user's units."""

    sampled: SampledFit
    prior_precision: float | Floats

    @property
    def schema(self) -> Schema:
        return self.sampled.schema

    @property
    def predictive(self) -> Predictive:
        return self.sampled.predictive

    def to_state(self) -> State:
        return self.sampled.to_state() | {"prior_precision": self.prior_precision}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(SampledFit.from_state(state), state["prior_precision"])
