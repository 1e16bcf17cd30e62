"""Columns of categories or booleans: how their rows become indicators."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from .._arguments import listing
from .column import Categories, Column, Numbers
from .matrix import Array

Level: TypeAlias = str | int | float | bool

DECLARE = "give it a categorical type (pandas 'category', polars Enum or an Arrow dictionary)"


@dataclass(frozen=True)
class Factor:
    levels: tuple[Level, ...]
    drops_first: bool
    is_boolean: bool = False

    def indicator_names(self, column_name: str) -> list[str]:
        return [f"{column_name}[{level}]" for level in self.levels[self.drops_first :]]

    def encode(self, column: Column, place: str) -> tuple[list[Array], int | None]:
        """The column as an entry of ``Columns``."""
        n_indicators = len(self.levels[self.drops_first :])
        if self.is_boolean and isinstance(column, Numbers) and column.is_boolean:
            # Booleans are their own indicator of True, and their own codes.
            return column.chunks, None if self.drops_first else n_indicators
        if isinstance(column, Categories) and not self.is_boolean:
            return [self._codes(column, place)], n_indicators
        if isinstance(column, Numbers) and not any(map(len, column.chunks)):
            return [np.empty(0, np.int8)], n_indicators  # without rows, the type is arbitrary
        kind = "booleans" if self.is_boolean else "categories"
        remedy = "Convert it to booleans" if self.is_boolean else f"To match, {DECLARE}"
        raise ValueError(f"Input {place} held {kind} during fit, but does not now. {remedy}.")

    def _codes(self, column: Categories, place: str) -> Array:
        code_of = {level: k - self.drops_first for k, level in enumerate(self.levels)}
        values = [as_level(value) for value in column.values]
        is_unseen = np.array([value not in code_of for value in values], bool)
        if is_unseen.any() and (unseen_rows := is_unseen[column.codes]).any():
            row = unseen_rows.argmax()
            known = listing(self.levels, 10)
            raise ValueError(
                f"Input {place} has the level {values[column.codes[row]]!r} in row {row}, which "
                f"was not seen during fit (known: {known}). Drop or recode such rows, or before "
                f"fitting {DECLARE} that lists every level."
            )
        return column.recoded([code_of.get(value, -1) for value in values])


def as_level(value: object) -> Level:
    """A value that survives JSON: intervals, dates and the like go by their text."""
    if isinstance(value, np.generic):
        value = value.item()
    return value if isinstance(value, str | int | float) else str(value)
