"""What the sequential search found, and the attributes that its estimators read from that."""

from dataclasses import dataclass, fields
from typing import Any, Self, TypeVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .. import _arguments as check
from .._arguments import Floats
from .._base import Estimator
from .._input import Array, Schema
from .._posterior import Posterior, PrunedPosterior
from .._regress import ClosedFormPredictive
from .._state import State
from .._warn import warn


@dataclass(frozen=True, eq=False)
class SparseFit:
    """``prior_precision`` has an entry for each of the ``kept`` columns."""

    posterior: PrunedPosterior
    kept: Array
    prior_precision: Floats
    noise_precision: float
    log_evidence: float
    iterations: int

    @classmethod
    def from_result(cls, terms: Schema, result: dict[str, Any], **more: Any) -> Self:
        """``terms`` names the posterior's coefficients."""
        if not result["converged"]:
            message = "The search for relevant columns did not converge. Raise max_iter or tol."
            warn(message, ConvergenceWarning)
        return cls(
            PrunedPosterior(terms, result["gaussian"]),
            np.array(result["kept"], np.intp),
            result["prior_precision"],
            result["noise_precision"],
            result["log_evidence"],
            result["iterations"],
            **more,
        )

    @property
    def schema(self) -> Schema:
        return self.posterior._schema

    @property
    def predictive(self) -> ClosedFormPredictive:
        return ClosedFormPredictive(self.posterior, self.noise_precision**-0.5)

    def to_state(self) -> State:
        state = {field.name: getattr(self, field.name) for field in fields(self)}
        return state | {"posterior": self.posterior._to_state()}

    @classmethod
    def from_state(cls, state: State) -> Self:
        values: State = state | {"posterior": Posterior._from_state(state["posterior"])}
        return cls(**values)


SparseFitT = TypeVar("SparseFitT", bound=SparseFit)


class SparseEstimator(Estimator[SparseFitT]):
    min_gain: float | str
    fit_intercept: bool
    tol: float
    max_iter: int

    @property
    def log_evidence_(self) -> float:
        """The log marginal likelihood at the learned precisions; Laplace's, for a classifier."""
        return self._fit.log_evidence

    @property
    def n_iter_(self) -> int:
        """How many times a column was added, re-estimated or deleted; at least 1."""
        return max(self._fit.iterations, 1)

    def _search(self) -> tuple[bool, float, int]:
        intercept = check.flag(self.fit_intercept, "fit_intercept")
        return intercept, check.positive(self.tol, "tol"), check.count(self.max_iter, "max_iter")

    def _least_gain(self) -> float | None:
        if isinstance(self.min_gain, str):
            check.choice(self.min_gain, "min_gain", "auto")
            return None
        gain = check.number(self.min_gain, "min_gain")
        if gain < 0:
            raise ValueError(f"min_gain must be 'auto' or at least 0, not {gain}.")
        return gain
