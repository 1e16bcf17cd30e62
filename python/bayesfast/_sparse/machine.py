"""What the two relevance vector machines share."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags

from .. import _arguments as check
from .. import _core, _prior_lines
from .._arguments import Floats
from .._input import (
    Array,
    Matrix,
    Schema,
    as_public,
    learn_schema,
    read_offset,
    read_weights,
    take_rows,
)
from .._posterior import Tally
from .._state import State, check_shape
from .basis import Basis, KernelFunction, WeightedSum, kernel_matrix
from .fitted import SparseEstimator, SparseFit
from .missed import MissedSignal
from .predictive import Signal

HIGHEST_DEGREE = 1000


@dataclass(frozen=True, eq=False)
class MachineFit(SparseFit):
    """A regressor has no ``classes``."""

    basis: Basis
    missed: MissedSignal | None
    classes: Array
    has_offset: bool
    variational: bool

    @property
    def schema(self) -> Schema:
        return self.basis.schema

    def to_state(self) -> State:
        missed = self.missed and self.missed.to_state()
        return super().to_state() | {"basis": self.basis.to_state(), "missed": missed}

    @classmethod
    def from_state(cls, state: State) -> Self:
        basis, missed = Basis.from_state(state["basis"], len(state["kept"])), state["missed"]
        missed = missed and MissedSignal.from_state(missed, basis.schema.n_columns)
        fit = super().from_state(state | {"basis": basis, "missed": missed})
        is_classifier = fit.posterior._background.noise_scale is None
        check_shape(fit.classes, "classes", (2 * is_classifier,))
        return fit


class RelevanceVectorMachine(SparseEstimator[MachineFit]):
    _fitted_type = MachineFit

    def __init__(
        self,
        *,
        kernel: str | KernelFunction = "rbf",
        gamma: float | str = "standardize",
        degree: int = 3,
        coef0: float = 0.0,
        min_gain: float | str = "auto",
        fit_intercept: bool = True,
        tol: float = 1e-4,
        max_iter: int = 100_000,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.min_gain = min_gain
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter

    @property
    def relevance_(self) -> Array:
        """The indices of the training rows that are kept, in rising order."""
        return self._fit.kept.copy()

    @property
    def relevance_vectors_(self) -> Any:
        """The training rows that are kept, with categories expanded; sparse if X was."""
        vectors = self._fit.basis.vectors
        if vectors is None:
            raise AttributeError("A precomputed kernel has no relevance_vectors_; see relevance_.")
        return as_public(vectors).copy()

    @property
    def prior_precision_(self) -> Floats:
        """The precision of each relevance vector's weight."""
        return self._fit.prior_precision.copy()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    def _predictors_under(self, draws: Floats, X: object, rng: np.random.Generator) -> Floats:
        signal, rows = self._read_for_signal(X, self._fit)
        return signal.draw(rows, draws, rng)

    def _read_for_signal(self, X: object, fit: MachineFit) -> tuple[Signal, Matrix]:
        weights, basis = fit.posterior._gaussian, fit.basis
        kept = WeightedSum(weights, basis.kernel, basis.vectors, fit.kept, self.kernel)
        return Signal(kept, fit.missed), fit.schema.read(X, type(self).__name__)

    def _fit_machine(
        self,
        X: object,
        targets: Array,
        sample_weight: object,
        classes: Array,
        offset: object = None,
    ) -> MachineFit:
        search, gain = self._search(), self._least_gain()
        schema, matrix = learn_schema(X, drop_first=False, fit_intercept=search[0], all_rows=True)
        weights = read_weights(sample_weight, matrix)
        shifts = read_offset(offset, matrix)
        kernel = self._built_in_kernel((matrix, targets, weights))
        source = kernel_matrix(self.kernel, matrix) if callable(self.kernel) else matrix
        data = (source, targets, weights)
        result = _core.fit_relevance_vectors(data, kernel, len(classes) > 0, shifts, gain, search)
        kept = result["kept"]
        vectors = None if self.kernel == "precomputed" else take_rows(matrix, kept)
        names = tuple(f"row {row}" for row in kept) or ("every row",)
        terms, basis = Schema(len(names), names), Basis(schema, kernel, vectors)
        fit = MachineFit.from_result(
            terms,
            result,
            basis=basis,
            missed=result["missed"] and MissedSignal.from_result(matrix, result["missed"]),
            classes=classes,
            has_offset=offset is not None,
            variational=result["variational"],
        )
        prior = _prior_lines.relevance("training row", len(kept))
        noise_scale = None if len(classes) else fit.predictive.noise_scale
        fit.posterior._describe(prior, Tally.of_rows(targets, weights), noise_scale)
        return fit

    def _built_in_kernel(self, data: tuple[Matrix, Array, Array | None]) -> _core.Kernel | None:
        if callable(self.kernel):
            return None
        name = check.choice(
            self.kernel, "kernel", "rbf", "linear", "poly", "sigmoid", "precomputed"
        )
        if name == "precomputed":
            return None
        gamma: float | str
        if isinstance(self.gamma, str):
            gamma = check.choice(self.gamma, "gamma", "standardize", "scale", "auto")
        else:
            gamma = check.positive(self.gamma, "gamma")
        if (degree := check.count(self.degree, "degree", least=0)) > HIGHEST_DEGREE:
            raise ValueError(f"degree must be at most {HIGHEST_DEGREE}, not {degree}.")
        return _core.Kernel(data, name, gamma, degree, check.number(self.coef0, "coef0"))
