"""What a classifier keeps from its fit."""

from dataclasses import dataclass, fields
from typing import Self

from .._arguments import Floats
from .._input import Array, Schema
from .._posterior import Posterior
from .._state import State


@dataclass(frozen=True, eq=False)
class ClassifierFit:
    posterior: Posterior
    classes: Array
    method: str
    log_evidence: float
    prior_precision: float | Floats
    iterations: int
    has_offset: bool

    @property
    def schema(self) -> Schema:
        return self.posterior._schema

    def to_state(self) -> State:
        state = {field.name: getattr(self, field.name) for field in fields(self)}
        return state | {"posterior": self.posterior._to_state()}

    @classmethod
    def from_state(cls, state: State) -> Self:
        values: State = state | {"posterior": Posterior._from_state(state["posterior"])}
        return cls(**values)
