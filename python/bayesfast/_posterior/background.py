"""What a posterior remembers of the fit that made it."""

from typing import NamedTuple, Self

import numpy as np

from .. import _core
from .._input.matrix import Array
from .._state import State


class Tally(NamedTuple):
    """Enough of the training rows to tell most other rows from them: Σw and Σwy."""

    weight: float
    total: float

    @classmethod
    def of_rows(cls, targets: Array, weights: Array | None) -> Self:
        if weights is None:
            return cls(float(len(targets)), float(targets.sum(dtype=np.float64)))
        total = np.multiply(weights, targets, dtype=np.float64).sum()
        return cls(float(weights.sum(dtype=np.float64)), float(total))

    @classmethod
    def of_summary(cls, summary: _core.Summary) -> Self:
        return cls(*_core.tally(summary))


class Background(NamedTuple):
    """The priors in words, the noise sd of a Gaussian regression, and the rows' tally."""

    prior: str = ""
    noise_scale: float | None = None
    tally: Tally | None = None
    intercept: str = "flat"

    def to_state(self) -> State:
        return self._asdict() | {"tally": self.tally and list(self.tally)}

    @classmethod
    def from_state(cls, state: State) -> Self:
        values: State = state | {"tally": state["tally"] and Tally(*state["tally"])}
        return cls(**values)
