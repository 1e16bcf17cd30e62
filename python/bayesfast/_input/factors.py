"""Columns of categories or booleans: which levels they have, and how rows become indicators."""

import re
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from .column import Categories, Column, Numbers
from .matrix import Array

Level: TypeAlias = str | int | float | bool

# Text with this few levels may be codes such as "1", "2", "3", however few its rows.
_FEW_LEVELS = 20
_MOST_TEXT_LEVELS = 1000
_INTEGER = re.compile(r"\s*[-+]?\d+\s*")
_NUMBER = re.compile(r"[-+(\s$€£¥]*[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?[\s%$€£¥)]*")
_DECLARE = "give it a categorical type (pandas 'category', polars Enum or an Arrow dictionary)"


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
        remedy = "Convert it to booleans" if self.is_boolean else f"To match, {_DECLARE}"
        raise ValueError(f"Input {place} held {kind} during fit, but does not now. {remedy}.")

    def _codes(self, column: Categories, place: str) -> Array:
        code_of = {level: k - self.drops_first for k, level in enumerate(self.levels)}
        values = [_as_level(value) for value in column.values]
        is_unseen = np.array([value not in code_of for value in values], bool)
        if is_unseen.any() and (unseen_rows := is_unseen[column.codes]).any():
            row = unseen_rows.argmax()
            known = ", ".join(map(repr, self.levels[:10])) + ", ..." * (len(self.levels) > 10)
            raise ValueError(
                f"Input {place} has the level {values[column.codes[row]]!r} in row {row}, which "
                f"was not seen during fit (known: {known}). Drop or recode such rows, or before "
                f"fitting {_DECLARE} that lists every level."
            )
        return column.recoded([code_of.get(value, -1) for value in values])


def learn_factor(column: Column, place: str, drop_first: bool, all_rows: bool) -> Factor | None:
    """The column's levels, or None if it holds numbers."""
    if not isinstance(column, Categories):
        is_boolean = isinstance(column, Numbers) and column.is_boolean
        return Factor((False, True), drop_first, is_boolean=True) if is_boolean else None
    if not column.is_declared:
        _check_text_is_categorical(column, place)
    order = list(range(len(column.values)))
    if not column.has_order:
        order.sort(key=column.values.__getitem__)
    if drop_first and all_rows and column.is_declared:
        # Against a reference level that has no rows, no contrast would be determined.
        occurs = column.occurring()
        order = [k for k in order if occurs[k]][:1] + order
    return Factor(tuple(dict.fromkeys(_as_level(column.values[k]) for k in order)), drop_first)


def _as_level(value: object) -> Level:
    """A value that survives JSON: intervals, dates and the like go by their text."""
    if isinstance(value, np.generic):
        value = value.item()
    return value if isinstance(value, str | int | float) else str(value)


def _check_text_is_categorical(column: Categories, place: str) -> None:
    n_levels, n_rows = len(column.values), len(column.codes)
    sample = column.values[:_MOST_TEXT_LEVELS]
    numbers = list(filter(_NUMBER.fullmatch, sample))
    could_be_codes = len(numbers) <= _FEW_LEVELS and all(map(_INTEGER.fullmatch, numbers))
    if 2 * len(numbers) >= len(sample) and not could_be_codes:
        raise ValueError(
            f"Input {place} looks like numbers stored as text, such as {numbers[0]!r}. Convert it "
            f"to numbers, or if its {n_levels} values really are categories, {_DECLARE}."
        )
    if n_levels > min(max(_FEW_LEVELS, n_rows / 2), _MOST_TEXT_LEVELS):
        raise ValueError(
            f"Input {place} has {n_levels} different values in {n_rows} rows, like an identifier "
            f"or free text. Drop it, or to get a coefficient for each value, {_DECLARE}."
        )
