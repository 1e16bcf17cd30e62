"""What the sequential search found, and the attributes that its estimators read from that."""

from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np

from .. import _arguments as check
from .._arguments import Floats
from .._base import Estimator
from .._input import Array, Schema
from .._posterior import PrunedPosterior
from .._record import PosteriorFit
from .._regress import ClosedFormPredictive
from .._state import State, check_shape
from .._warn import warn_unconverged


@dataclass(frozen=True, eq=False)
class SparseFit(PosteriorFit[PrunedPosterior]):
    """``prior_precision`` has an entry for each of the ``kept`` columns."""

    kept: Array
    prior_precision: Floats
    noise_precision: float
    selection_variance: float
    log_evidence: float
    iterations: int

    @classmethod
    def from_result(cls, terms: Schema, result: dict[str, Any], **more: Any) -> Self:
        """``terms`` names the posterior's coefficients."""
        if not result["converged"]:
            warn_unconverged("search for relevant columns")
        return cls(
            PrunedPosterior(terms, result["gaussian"]),
            np.array(result["kept"], np.intp),
            result["prior_precision"],
            result["noise_precision"],
            result["selection_variance"],
            result["log_evidence"],
            result["iterations"],
            **more,
        )

    @classmethod
    def from_state(cls, state: State) -> Self:
        check_shape(state["kept"], "kept", (len(state["prior_precision"]),))
        return super().from_state(state)

    @property
    def predictive(self) -> ClosedFormPredictive:
        return ClosedFormPredictive(
            self.posterior, self.noise_precision**-0.5, self.selection_variance
        )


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
