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

    anchors: Array | Csr
    explained: _core.Gaussian
    size: float
    power: float

    def variances(self, kernel: _core.Kernel, rows: Matrix) -> Floats:
        every = np.arange(count_rows(self.anchors))
        blocks = WeightedSum(self.explained, kernel, self.anchors, every).blocks
        return blocks.map(rows, lambda values: _core.missed_variances(values, *self[1:]))

    @classmethod
    def from_result(cls, matrix: Matrix, result: dict[str, Any]) -> Self:
        anchors = take_rows(matrix, result["anchors"])
        return cls(anchors, result["explained"], result["size"], result["power"])

    def to_state(self) -> State:
        anchors, explained = rows_to_state(self.anchors), self.explained.to_state()
        return {"anchors": anchors, "explained": explained, "size": self.size, "power": self.power}

    @classmethod
    def from_state(cls, state: State, n_columns: int) -> Self:
        (n_anchors,) = state["explained"]["origin"]["shape"]
        anchors = rows_from_state(state["anchors"], (n_anchors, n_columns))
        explained = _core.Gaussian.from_state(state["explained"], n_anchors)
        return cls(anchors, explained, state["size"], state["power"])
