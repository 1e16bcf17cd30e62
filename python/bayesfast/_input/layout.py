"""Learning a schema: from all of X at once, or from layouts of its parts, which add up."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .._cached import cached_property
from .column import Column, Numbers
from .frames import Frame
from .levels import Levels, learn_levels
from .matrix import CORE_DTYPES, Matrix
from .schema import Schema, place, places, read_matrix, unnamed_schema
from .table import open_table


@dataclass(frozen=True)
class Layout:
    """All that a schema depends on. ``levels`` is empty if every column holds numbers."""

    n_rows: int
    n_features_in: int
    column_names: tuple[str, ...] | None
    levels: tuple[Levels | None, ...] = ()
    # Signs of a constant term: columns of ones, and the least and most booleans true in a row.
    ones: frozenset[str] = frozenset()
    n_true: tuple[int, int] = (0, 0)

    @cached_property
    def full_schema(self) -> Schema:
        """The schema with every level, from which that of any model can be picked."""
        factors = tuple(levels.factor(False) if levels else None for levels in self.levels)
        return Schema(self.n_features_in, self.column_names, factors)

    def schema(self, drop_first: bool, fit_intercept: bool) -> Schema:
        """The schema of a model that is fitted on these rows, as in `learn_schema`."""
        if not self.levels:
            return self.full_schema
        keeps_all, factors = not (fit_intercept or self._has_constant()), []
        for name, levels in self._columns().items():
            factors.append(levels.factor(drop_first and not keeps_all) if levels else None)
            if levels:
                levels.check(place(name), self.n_rows)
                keeps_all = False
        schema = Schema(self.n_features_in, self.column_names, tuple(factors))
        if self.n_rows and not schema.names:
            raise ValueError(
                f"X leaves nothing to fit: {place(next(iter(self._columns())))} has a single "
                "level, as has any other column. Add a column that varies, or declare every level "
                "in a categorical type."
            )
        return schema

    def __add__(self, other: "Layout") -> "Layout":
        """The layout of both sets of rows, with the columns in the order of the first."""
        self._check_same_columns(other)
        if not (self.n_rows and other.n_rows):
            return other if other.n_rows else self  # without rows, the types are arbitrary
        n_rows = self.n_rows + other.n_rows
        if not (self.levels or other.levels):
            return replace(self, n_rows=n_rows)
        theirs, n_true = other._columns(), self.n_true + other.n_true
        levels = [_join(own, theirs[name], name, n_rows) for name, own in self._columns().items()]
        constant = self.ones & other.ones, (min(n_true), max(n_true))
        return Layout(n_rows, self.n_features_in, self.column_names, tuple(levels), *constant)

    def to_state(self) -> dict[str, Any]:
        """The layout in plain JSON types."""
        return {
            "n_rows": self.n_rows,
            "n_features_in": self.n_features_in,
            "column_names": self.column_names and list(self.column_names),
            "levels": [levels and levels.to_state() for levels in self.levels],
            "ones": sorted(self.ones),
            "n_true": list(self.n_true),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        names = state["column_names"] and tuple(state["column_names"])
        levels = tuple(levels and Levels.from_state(levels) for levels in state["levels"])
        constant = frozenset(state["ones"]), tuple(state["n_true"])
        return cls(state["n_rows"], state["n_features_in"], names, levels, *constant)

    def _columns(self) -> dict[str, Levels | None]:
        names = self.column_names or unnamed_schema(self.n_features_in).names
        return dict(zip(names, self.levels or [None] * len(names), strict=True))

    def _has_constant(self) -> bool:
        """Whether the user supplied the constant term: as ones, or as full sets of dummies."""
        least, most = self.n_true
        return self.n_rows > 1 and (bool(self.ones) or least == most > 0)

    def _check_same_columns(self, other: "Layout") -> None:
        own, theirs = self.column_names, other.column_names
        if (own is None) != (theirs is None):
            raise ValueError("X has column names in some batches, but not in others.")
        if own and theirs and (odd := sorted({*own} ^ {*theirs})):
            raise ValueError(f"Input {place(odd[0])} is in some batches, but not in others.")
        if self.n_features_in != other.n_features_in:
            raise ValueError(
                f"X has {self.n_features_in} columns in some batches, but {other.n_features_in} "
                "in others."
            )


def learn_schema(
    X: object, *, drop_first: bool, fit_intercept: bool, all_rows: bool = False
) -> tuple[Schema, Matrix]:
    """The schema of X, and X as read by it.

    With ``drop_first`` each factor loses its first level, but for the first factor of a model with
    no constant term. ``all_rows`` says that X is not merely the first batch of a stream, so that
    the level to lose can be the first one that occurs.
    """
    if type(X) is np.ndarray and X.ndim == 2 and X.dtype in CORE_DTYPES and X.flags.aligned:
        n_columns = X.shape[1]
        if n_columns:
            return unnamed_schema(n_columns), X
    table, names = open_table(X)
    if not isinstance(table, Frame):
        return Schema(table.shape[1], names), read_matrix(table, None)
    if (values := table.read_whole()) is not None:
        schema = Schema(table.shape[1], names)
        return schema, schema.named(values)
    wanted = drop_first and all_rows, drop_first and not fit_intercept
    layout, columns = _read_frame(table, names, *wanted)
    schema = layout.schema(drop_first, fit_intercept)
    return schema, schema.assemble(layout.n_rows, columns)


def learn_layout(X: object) -> tuple[Layout, Matrix]:
    """The layout of some of the rows, and those rows as read by its full schema."""
    table, names = open_table(X)
    if not isinstance(table, Frame):
        return Layout(table.shape[0], table.shape[1], names), read_matrix(table, None)
    if (values := table.read_whole()) is not None:
        layout = Layout(*table.shape, names)
        return layout, layout.full_schema.named(values)
    layout, columns = _read_frame(table, names, find_unused=True, find_constant=True)
    if layout.n_rows == 0 and not layout.full_schema.n_columns:
        return replace(layout, levels=()), np.empty(table.shape)
    return layout, layout.full_schema.assemble(layout.n_rows, columns)


def _read_frame(
    frame: Frame, names: tuple[str, ...] | None, find_unused: bool, find_constant: bool
) -> tuple[Layout, list[Column]]:
    n_rows, n_columns = frame.shape
    where = places(names, n_columns)
    columns = frame.read_columns(where)
    levels = tuple(learn_levels(*pair, find_unused) for pair in zip(columns, where, strict=True))
    layout = Layout(n_rows, n_columns, names, levels if any(levels) else ())
    if not (find_constant and n_rows and layout.levels):
        return layout, columns
    named = zip(layout._columns(), columns, strict=True)
    numbers = {name: column for name, column in named if isinstance(column, Numbers)}
    ones = frozenset(name for name, column in numbers.items() if _is_all_ones(column))
    flags = [column.joined() for column in numbers.values() if column.is_boolean]
    n_true = sum(flags, start=np.zeros(n_rows if flags else 1, np.int32))
    return replace(layout, ones=ones, n_true=(int(n_true.min()), int(n_true.max()))), columns


def _is_all_ones(column: Numbers) -> bool:
    # The first few rows settle it for nearly every column.
    return all((chunk[:8] == 1).all() and (chunk == 1).all() for chunk in column.chunks)


def _join(own: Levels | None, other: Levels | None, name: str, n_rows: int) -> Levels | None:
    if _kind(own) != _kind(other):
        raise ValueError(
            f"Input {place(name)} holds {_kind(own)} in some batches, but {_kind(other)} in "
            "others. Give it one type throughout."
        )
    return own and other and own.joined(other, place(name), n_rows)


def _kind(levels: Levels | None) -> str:
    if levels is None:
        return "numbers"
    return "booleans" if levels.is_boolean else "categories"
