"""What a classifier keeps from its fit."""

from dataclasses import dataclass
from typing import Self

from .._arguments import Floats
from .._input import Array
from .._posterior import Posterior
from .._record import PosteriorFit
from .._state import State, check_shape


@dataclass(frozen=True, eq=False)
class ClassifierFit(PosteriorFit[Posterior]):
    classes: Array
    method: str
    log_evidence: float
    prior_precision: float | Floats
    iterations: int
    has_offset: bool

    @classmethod
    def from_state(cls, state: State) -> Self:
        fit = super().from_state(state)
        check_shape(fit.classes, "classes", (max(fit.posterior._predictors, 2),))
        return fit
