"""The basis functions k(·, z) that a relevance vector machine keeps."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from .. import _core
from .._arguments import Floats
from .._input import Array, Csr, Matrix, Schema, as_public, count_rows, ensure_usable
from .._input.arrays import aligned
from .._state import State, check_shape
from .blocks import Blocks

KernelFunction: TypeAlias = Callable[[Any, Any], Any]


@dataclass(frozen=True, eq=False)
class Basis:
    """``vectors`` is None for a precomputed kernel, and ``kernel`` for that or a callable."""

    schema: Schema
    kernel: _core.Kernel | None
    vectors: Array | Csr | None

    def to_state(self) -> State:
        return {
            "schema": self.schema.to_state(),
            "kernel": self.kernel and self.kernel.to_state(),
            "vectors": rows_to_state(self.vectors),
        }

    @classmethod
    def from_state(cls, state: State, n_vectors: int) -> Self:
        schema, vectors = Schema.from_state(state["schema"]), state["vectors"]
        kernel = state["kernel"] and _core.Kernel.from_state(state["kernel"], schema.n_columns)
        if vectors is not None:
            vectors = rows_from_state(vectors, (n_vectors, schema.n_columns))
        return cls(schema, kernel, vectors)


class WeightedSum(NamedTuple):
    """b + Σ βⱼk(x, zⱼ) for Gaussian ``weights``, where the zⱼ are the ``kept`` training rows.

    ``function`` is the estimator's own ``kernel``, which serves if the core has none.
    """

    weights: _core.Gaussian
    kernel: _core.Kernel | None
    vectors: Array | Csr | None
    kept: Array
    function: object = None

    @property
    def blocks(self) -> Blocks:
        return Blocks(self.values, len(self.kept))

    def values(self, rows: Matrix) -> Array:
        """A column for each vector, or one of zeros if there is none."""
        if len(self.kept) == 0:
            ensure_usable(rows)
            return np.zeros((count_rows(rows), 1))
        if self.vectors is None:
            return _core.take_transposed(rows, None, self.kept.tolist()).T
        if self.kernel is not None:
            # The core makes its first argument dense, so that should be the shorter.
            if isinstance(self.vectors, Csr) and count_rows(rows) < len(self.kept):
                return self.kernel.evaluate(rows, self.vectors)
            return self.kernel.evaluate(self.vectors, rows).T
        if not callable(self.function):
            raise ValueError("The model was fitted with a callable kernel; set kernel back to it.")
        return call_kernel(self.function, rows, self.vectors)

    def means(self, rows: Matrix) -> Floats:
        if self.kernel and isinstance(self.vectors, np.ndarray) and len(self.kept):
            return self.kernel.means(self.vectors, self.weights, rows)
        return self.blocks.map(rows, self.weights.predict)


def rows_to_state(rows: Array | Csr | None) -> object:
    return list(rows) if isinstance(rows, Csr) else rows


def rows_from_state(state: Any, shape: tuple[int, int]) -> Array | Csr:
    rows = Csr(state[0], *map(aligned, state[1:])) if isinstance(state, list) else aligned(state)
    if isinstance(rows, Csr):
        check_shape([rows.indices, rows.data], "a sparse matrix", (2, rows.indptr[-1]))
    check_shape(as_public(rows), "a kernel's rows", shape)
    return rows


def kernel_matrix(function: KernelFunction, rows: Matrix) -> Array:
    """Filled by blocks, so that a matrix too large is refused before the first call."""
    ensure_usable(rows)
    size, vectors = count_rows(rows), as_public(rows)
    _core.ensure_room(2 * size**2, f"the kernel matrix of {size} rows, and its copy,")
    matrix = np.empty((size, size))
    for block, span in Blocks(as_public, size).each(rows):
        matrix[span] = _checked(function(block, vectors), matrix[span].shape)
    return matrix


def call_kernel(function: KernelFunction, rows: Matrix, vectors: Matrix) -> Array:
    ensure_usable(rows)  # so that NaN in X is not blamed on the kernel
    values = function(as_public(rows), as_public(vectors))
    return _checked(values, (count_rows(rows), count_rows(vectors)))


def _checked(values: Any, shape: tuple[int, ...]) -> Array:
    dense = np.require(
        values.toarray() if hasattr(values, "toarray") else values, float, ["A", "E"]
    )
    if dense.shape != shape:
        raise ValueError(f"kernel must return a matrix of shape {shape}, not {dense.shape}.")
    if not np.isfinite(dense).all():
        raise ValueError("kernel returned NaN or infinity.")
    return dense
