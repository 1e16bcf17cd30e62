"""A linear model's rows so far, and its posterior once that is asked for."""

import warnings
from typing import Self

from sklearn.exceptions import ConvergenceWarning

from .. import _core
from .._input import Schema
from .._posterior import GaussianPosterior, NormalGammaPosterior
from .._regress import ClosedFormPredictive
from .._state import State


class LinearFit:
    """``arguments`` are the estimator's, as they were when the core was last told of them."""

    __slots__ = ("_solved", "arguments", "model", "schema")

    def __init__(
        self, schema: Schema, model: _core.LinearModel, arguments: tuple[object, ...]
    ) -> None:
        self.schema, self.model, self.arguments = schema, model, arguments
        self._solved: tuple[_core.LinearPosterior, ClosedFormPredictive] | None = None

    @property
    def predictive(self) -> ClosedFormPredictive:
        return self.solve()[1]

    def solve(self) -> tuple[_core.LinearPosterior, ClosedFormPredictive]:
        """The core's result and its predictive, which belong together even amid updates."""
        result, solved = self.model.posterior(self.schema), self._solved
        if solved is not None and solved[0] is result:
            return solved
        if not result.converged:
            message = "The evidence iteration did not converge. Raise max_iter or tol."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        if (noise := result.noise_gamma) is None:
            posterior = GaussianPosterior(self.schema, result.coefficients)
        else:
            df = result.degrees_of_freedom
            posterior = NormalGammaPosterior(self.schema, result.coefficients, df, noise)
        self._solved = solved = result, ClosedFormPredictive(posterior, result.noise_scale)
        return solved

    def to_state(self) -> State:
        model = self.model.to_state()
        return {"schema": self.schema.to_state(), "model": model, "arguments": list(self.arguments)}

    @classmethod
    def from_state(cls, state: State) -> Self:
        model = _core.LinearModel.from_state(state["model"])
        return cls(Schema.from_state(state["schema"]), model, tuple(state["arguments"]))
