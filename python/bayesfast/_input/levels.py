"""The levels that a column of categories or booleans has, in some rows or in several sets."""

import heapq
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any, Self

from .column import Categories, Column, Numbers
from .factors import DECLARE, Factor, Level, as_level

# Text with this few levels may be codes such as "1", "2", "3", however few its rows.
_FEW_LEVELS = 20
_MOST_TEXT_LEVELS = 1000
_INTEGER = re.compile(r"\s*[-+]?\d+\s*")
_NUMBER = re.compile(r"[-+(\s$€£¥]*[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?[\s%$€£¥)]*")


@dataclass(frozen=True)
class Levels:
    """``values`` are sorted, but for the pairs in ``neighbours``, which a declared type ordered."""

    values: tuple[Level, ...]
    is_declared: bool
    is_boolean: bool = False
    neighbours: frozenset[tuple[Level, Level]] = frozenset()
    unused: frozenset[Level] = frozenset()

    def factor(self, drop_first: bool) -> Factor:
        levels = self.values
        if drop_first and self.unused:
            # Against a reference level that has no rows, no contrast would be determined.
            reference = [level for level in levels if level not in self.unused][:1]
            levels = tuple(dict.fromkeys([*reference, *levels]))
        return Factor(levels, drop_first, self.is_boolean)

    def joined(self, other: "Levels", place: str, n_rows: int) -> "Levels":
        """The levels of both sets of rows, whichever comes first."""
        if other == self:
            return self
        values, neighbours = {*self.values, *other.values}, self.neighbours | other.neighbours
        used = ({*self.values} - self.unused) | ({*other.values} - other.unused)
        is_same_order = (self.values, self.neighbours) == (other.values, other.neighbours)
        both = replace(
            self,
            values=self.values if is_same_order else _in_order(values, neighbours),
            is_declared=self.is_declared or other.is_declared,
            neighbours=neighbours,
            unused=frozenset(values - used),
        )
        if len(values) > _MOST_TEXT_LEVELS:
            both.check(place, n_rows)
        return both

    def check(self, place: str, n_rows: int) -> None:
        """Refuses text that is not categories. Only all the rows together can tell."""
        if not self.is_declared:
            _check_text_is_categorical(self.values, place, n_rows)

    def to_state(self) -> dict[str, Any]:
        lists = {name: list(getattr(self, name)) for name in ("values", "unused")}
        return vars(self) | lists | {"neighbours": list(map(list, self.neighbours))}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        values, unused = tuple(state["values"]), frozenset(state["unused"])
        neighbours = frozenset(map(tuple, state["neighbours"]))
        return cls(values, state["is_declared"], state["is_boolean"], neighbours, unused)


BOOLEANS = Levels((False, True), is_declared=True, is_boolean=True)


def learn_levels(column: Column, place: str, find_unused: bool) -> Levels | None:
    """The column's levels, or None if it holds numbers."""
    if not isinstance(column, Categories):
        return BOOLEANS if isinstance(column, Numbers) and column.is_boolean else None
    if not column.is_declared and len(column.values) > _MOST_TEXT_LEVELS:
        _check_text_is_categorical(column.values, place, len(column.codes))
    ordered = column.values if column.has_order else sorted(column.values)
    values = tuple(dict.fromkeys(map(as_level, ordered)))
    unused: frozenset[Level] = frozenset()
    if find_unused and column.is_declared:
        rows = zip(column.values, column.occurring(), strict=True)
        unused = frozenset(values) - {as_level(value) for value, occurs in rows if occurs}
    neighbours = frozenset(pairwise(values) if column.has_order else ())
    return Levels(values, column.is_declared, False, neighbours, unused)


def _in_order(values: set[Level], neighbours: frozenset[tuple[Level, Level]]) -> tuple[Level, ...]:
    """As nearly sorted as the declared orders allow, or just sorted if those contradict."""
    ranked = sorted(values, key=lambda level: (isinstance(level, str), level))
    rank_of = {level: rank for rank, level in enumerate(ranked)}
    sorter: TopologicalSorter[int] = TopologicalSorter(dict.fromkeys(range(len(ranked)), ()))
    for earlier, later in neighbours:
        sorter.add(rank_of[later], rank_of[earlier])
    try:
        sorter.prepare()
    except CycleError:
        return tuple(ranked)
    ready: list[int] = []
    order = []
    while sorter.is_active():
        for rank in sorter.get_ready():
            heapq.heappush(ready, rank)
        order.append(heapq.heappop(ready))
        sorter.done(order[-1])
    return tuple(ranked[rank] for rank in order)


def _check_text_is_categorical(values: Sequence[Any], place: str, n_rows: int) -> None:
    n_levels, sample = len(values), values[:_MOST_TEXT_LEVELS]
    numbers = list(filter(_NUMBER.fullmatch, sample))
    could_be_codes = len(numbers) <= _FEW_LEVELS and all(map(_INTEGER.fullmatch, numbers))
    if 2 * len(numbers) >= len(sample) and not could_be_codes:
        raise ValueError(
            f"Input {place} looks like numbers stored as text, such as {numbers[0]!r}. Convert it "
            f"to numbers, or if its {n_levels} values really are categories, {DECLARE}."
        )
    if n_levels > min(max(_FEW_LEVELS, n_rows / 2), _MOST_TEXT_LEVELS):
        raise ValueError(
            f"Input {place} has {n_levels} different values in {n_rows} rows, like an identifier "
            f"or free text. Drop it, or to get a coefficient for each value, {DECLARE}."
        )
