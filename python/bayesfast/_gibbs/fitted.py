"""The fitted record of a variational or EM fit."""

from typing import NamedTuple, Self

from .._input import Schema
from .._posterior import GaussianPosterior
from .._regress import ClosedFormPredictive
from .._state import State


class ApproximateFit(NamedTuple):
    predictive: ClosedFormPredictive
    method: str
    global_scale: float
    objectives: list[float]

    @property
    def schema(self) -> Schema:
        return self.predictive.posterior._schema

    @property
    def steps(self) -> int:
        return len(self.objectives)

    @property
    def noise_precision(self) -> float:
        return self.predictive.noise_scale**-2

    def to_state(self) -> State:
        predictive = [self.predictive.posterior._to_state(), self.predictive.noise_scale]
        return self._asdict() | {"predictive": predictive}

    @classmethod
    def from_state(cls, state: State) -> Self:
        saved, noise_scale = state["predictive"]
        posterior = GaussianPosterior._from_state(saved)
        assert isinstance(posterior, GaussianPosterior)
        predictive = ClosedFormPredictive(posterior, noise_scale)
        return cls(predictive, state["method"], state["global_scale"], state["objectives"])
