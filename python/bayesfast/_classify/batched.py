"""A classifier's passes over rows that are not in memory."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse

from .. import _core
from .._batches import Batch, Source
from .._input import (
    Array,
    Csr,
    Layout,
    Matrix,
    Schema,
    as_csr,
    as_public,
    join_classes,
    learn_labels,
    learn_layout,
    read_finite_vector,
    read_labels,
    read_offset,
    read_weights,
)

Rows: TypeAlias = tuple[Matrix, Array, Array | None, Array | None]

_ALWAYS_NARROW = 128
_MOST_VALUES_TO_GATHER = 10_000_000


def read_rows(matrix: Matrix, codes: Array, sample_weight: object, offset: object) -> Rows:
    shifts = read_offset(offset, matrix)
    return matrix, codes, read_weights(sample_weight, matrix), shifts


@dataclass(frozen=True, eq=False)
class Census:
    """The first pass. Any batch may bring a new level or class, and so change the parameters."""

    layout: Layout
    classes: Array
    has_offset: bool

    @staticmethod
    def of(batch: Batch) -> "Census":
        return Census(learn_layout(batch.X)[0], learn_labels(batch.y)[0], batch.offset is not None)

    def __add__(self, later: "Census") -> "Census":
        if self.has_offset != later.has_offset:
            raise ValueError("Some batches have an offset, but others do not.")
        classes = join_classes(self.classes, later.classes)
        return Census(self.layout + later.layout, classes, self.has_offset)


def fit_source(
    source: Source,
    census: Census,
    schema: Schema,
    model: _core.Classifier,
    plan: SimpleNamespace | None,
) -> dict[str, Any]:
    """Fits by passes, unless the rows are few enough to do better in memory."""
    read = partial(_read_batch, schema, census.classes)
    n_rows, n_columns = census.layout.n_rows, schema.n_columns

    def ask(question: _core.Question) -> _core.Answer:
        return source.reduce(partial(_answer, question, read))

    # Wide rows are smaller than the Hessian that every batch would otherwise send.
    if n_columns <= max(n_rows, _ALWAYS_NARROW):
        if plan is None or plan.sampler != "auto" or n_rows * n_columns > _MOST_VALUES_TO_GATHER:
            return model.fit_remote(ask, plan)
        # Where independent proposals need thinning, samplers that read the rows at every step win.
        result = model.fit_remote(ask, SimpleNamespace(**vars(plan) | {"thin": plan.thin or 1}))
        if result["chains"]["converged"]:
            return result
    return model.fit(_stack(source.reduce(partial(_copy, read))), plan)


def _read_batch(schema: Schema, classes: Array, batch: Batch) -> Rows:
    matrix, codes = schema.read(batch.X, "the classifier"), read_labels(batch.y, classes)
    return read_rows(matrix, codes, batch.sample_weight, batch.offset)


def _answer(question: _core.Question, read: Callable[[Batch], Rows], batch: Batch) -> _core.Answer:
    return question.answer(read(batch))


def _copy(read: Callable[[Batch], Rows], batch: Batch) -> list[tuple[Any, ...]]:
    """The batch in arrays of its own, since whoever made it may fill the same ones again."""
    matrix, codes, weights, offset = read(batch)
    weights = np.ones(len(codes)) if weights is None else weights
    vectors = [read_finite_vector(codes, "y", matrix)]
    vectors += [read_finite_vector(weights, "sample_weight", matrix)]
    vectors += [] if offset is None else [offset]
    X: Any
    if isinstance(matrix, Csr):
        X = as_public(matrix).copy()
    else:
        X = _core.take_transposed(matrix, None, None).T
        X = scipy.sparse.csr_array(X) if 8 * np.count_nonzero(X) < X.size else X
    return [(X, np.array(vectors, np.float64))]


def _stack(parts: list[tuple[Any, ...]]) -> Rows:
    blocks, vectors = zip(*parts, strict=True)
    codes, weights, *offset = np.hstack(vectors)
    matrix: Matrix
    if any(map(scipy.sparse.issparse, blocks)):
        matrix = as_csr(scipy.sparse.vstack(list(map(scipy.sparse.csr_array, blocks))))
    else:
        matrix = np.vstack(blocks)
    return matrix, codes, weights, offset[0] if offset else None
