"""A linear model's rows so far, and its posterior once that is asked for."""

import math
from copy import deepcopy
from functools import partial
from typing import Any, Self

from .. import _core, _prior_lines
from .._input import Array, Matrix, Schema
from .._loo import LooResult, read_training_weights
from .._posterior import Background, GaussianPosterior, NormalGammaPosterior, Tally
from .._regress import ClosedFormPredictive
from .._state import State
from .._warn import warn_unconverged

SCALARS = frozenset([bool, int, float, str, type(None)])


class LinearFit:
    """``given`` are the estimator's arguments when the core was last told of them.

    ``arguments`` are their values then, which no later change to an array can reach.
    """

    __slots__ = ("_solved", "arguments", "given", "model", "schema")

    def __init__(
        self, schema: Schema, model: _core.LinearModel, arguments: tuple[object, ...]
    ) -> None:
        self.schema, self.model, self.given = schema, model, arguments
        self.arguments = tuple([a if type(a) in SCALARS else deepcopy(a) for a in arguments])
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
            warn_unconverged("evidence iteration")
        if (noise := result.noise_gamma) is None:
            posterior = GaussianPosterior(self.schema, result.coefficients)
        else:
            df = result.degrees_of_freedom
            posterior = NormalGammaPosterior(self.schema, result.coefficients, df, noise)
        # A bandit makes a posterior for every row, and reads the words of none.
        posterior.__dict__["_recall"] = partial(_background, self.arguments, result)
        self._solved = solved = result, ClosedFormPredictive(posterior, result.noise_scale)
        return solved

    def leave_one_out(self, rows: Matrix, observed: Array, sample_weight: object) -> LooResult:
        if self.model.forgetting < 1:
            raise ValueError(
                "loo needs forgetting=1, since a model that forgets depends on the order of its "
                "rows. Score each row with log_predictive_density before partial_fit adds it."
            )
        result, tally = self.solve()[0], Tally.of_summary(self.model.summary())
        weights = read_training_weights(sample_weight, rows, observed, tally)
        pointwise = self.model.leave_one_out(result, (rows, observed, weights))
        method = "closed form" + ", at the fitted precisions" * (result.noise_gamma is None)
        return LooResult._of(pointwise, observed, weights, method, labels=False)

    def to_state(self) -> State:
        model = self.model.to_state()
        return {"schema": self.schema.to_state(), "model": model, "arguments": list(self.arguments)}

    @classmethod
    def from_state(cls, state: State) -> Self:
        schema = Schema.from_state(state["schema"])
        model = _core.LinearModel.from_state(state["model"], schema.n_columns)
        return cls(schema, model, tuple(state["arguments"]))


def _background(arguments: tuple[Any, ...], result: _core.LinearPosterior) -> Background:
    if result.noise_gamma is None:
        prior = _prior_lines.ridge(arguments, result.prior_precision)
    else:
        prior = _prior_lines.normal_gamma(arguments, not math.isnan(result.log_evidence))
    return Background(prior, result.noise_scale)
