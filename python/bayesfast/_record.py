"""A fitted record that is a posterior and some plain values."""

from dataclasses import dataclass, fields
from typing import Generic, Self, TypeVar

from ._input import Schema
from ._posterior import Posterior
from ._state import State

PosteriorT = TypeVar("PosteriorT", bound=Posterior)


@dataclass(frozen=True, eq=False)
class PosteriorFit(Generic[PosteriorT]):
    """The fields that a subclass adds are saved under their names."""

    posterior: PosteriorT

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
