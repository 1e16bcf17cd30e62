"""A classifier's passes over rows that are not in memory."""

from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any, TypeAlias

from .. import _core
from .._batches import Batch, Source
from .._input import (
    Layout,
    Matrix,
    Schema,
    join_classes,
    learn_labels,
    learn_layout,
    read_finite_vector,
    read_labels,
    read_weights,
)
from .._input.matrix import Array

Rows: TypeAlias = tuple[Matrix, Array, Array | None, Array | None]


def read_rows(matrix: Matrix, codes: Array, sample_weight: object, offset: object) -> Rows:
    shifts = None if offset is None else read_finite_vector(offset, "offset", matrix)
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
    def ask(question: _core.Question) -> _core.Answer:
        return source.reduce(partial(_answer, question, schema, census.classes))

    return model.fit_remote(ask, plan)


def _answer(question: _core.Question, schema: Schema, classes: Array, batch: Batch) -> _core.Answer:
    matrix, codes = schema.read(batch.X, "the classifier"), read_labels(batch.y, classes)
    return question.answer(read_rows(matrix, codes, batch.sample_weight, batch.offset))
