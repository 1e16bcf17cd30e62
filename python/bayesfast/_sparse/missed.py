"""The signal that radial kernels miss where training rows are scarce: sd(x)·g(x), where g is a
Gaussian process with the model's own kernel. The core's ``sparse/missed.rs`` derives the sd.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from .. import _core
from .._arguments import Floats
from .._input import Array, Csr, Matrix, count_rows, take_rows
from .._state import State
from .basis import WeightedSum, rows_from_state, rows_to_state


class MissedSignal(NamedTuple):
    """A sum of the anchors' kernels under ``explained`` has the variance that the rows explain."""

    kernel: _core.Kernel
    anchors: Array | Csr
    explained: _core.Gaussian
    size: float
    power: float

    def variances(self, rows: Matrix) -> Floats:
        every = np.arange(count_rows(self.anchors))
        shares = WeightedSum(self.explained, self.kernel, self.anchors, every).moments(rows)[1]
        return self.size * np.maximum(1 - shares, 0) ** self.power

    def joint(self, rows: Matrix) -> Floats:
        deviations, joint = np.sqrt(self.variances(rows)), self.kernel.evaluate(rows, rows)
        np.fill_diagonal(joint, 1)
        joint *= deviations
        joint *= deviations[:, None]
        return joint

    def add_draws(self, rows: Matrix, out: Floats, rng: np.random.Generator) -> None:
        variances = self.variances(rows)
        factor, rest = self.kernel.factor(rows, variances)
        out += rng.normal(0.0, np.sqrt(variances * rest)[:, None], out.shape)
        out += (factor * np.sqrt(variances)).T @ rng.standard_normal((len(factor), out.shape[1]))

    @classmethod
    def from_result(cls, kernel: Any, matrix: Matrix, result: dict[str, Any]) -> Self:
        anchors = take_rows(matrix, result["anchors"])
        return cls(kernel, anchors, result["explained"], result["size"], result["power"])

    def to_state(self) -> State:
        anchors, explained = rows_to_state(self.anchors), self.explained.to_state()
        return {"anchors": anchors, "explained": explained, "size": self.size, "power": self.power}

    @classmethod
    def from_state(cls, kernel: Any, state: State, n_columns: int) -> Self:
        (n_anchors,) = state["explained"]["origin"]["shape"]
        anchors = rows_from_state(state["anchors"], (n_anchors, n_columns))
        explained = _core.Gaussian.from_state(state["explained"], n_anchors)
        return cls(kernel, anchors, explained, state["size"], state["power"])
