"""What a classifier keeps from its fit."""

from dataclasses import dataclass

from .._arguments import Floats
from .._input import Array
from .._posterior import Posterior
from .._record import PosteriorFit


@dataclass(frozen=True, eq=False)
class ClassifierFit(PosteriorFit[Posterior]):
    classes: Array
    method: str
    log_evidence: float
    prior_precision: float | Floats
    iterations: int
    has_offset: bool
