"""Named rows of numbers that print in a terminal or a notebook, and convert to a data frame."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from html import escape
from typing import Any

from ._input import Array


@dataclass(frozen=True, eq=False, repr=False)
class Table(ABC):
    """Named rows, columns of numbers, and lines of notes below them."""

    names: tuple[str, ...]
    columns: dict[str, Array]
    notes: tuple[str, ...]

    def to_pandas(self) -> Any:
        """The numbers as a pandas frame, indexed by name."""
        import pandas as pd

        return pd.DataFrame(self._frame_columns(), pd.Index(self.names, name="name"), copy=True)

    def to_polars(self) -> Any:
        """The numbers as a polars frame, after a column called "name"."""
        import polars as pl

        return pl.DataFrame({"name": list(self.names), **self._frame_columns()})

    def _frame_columns(self) -> dict[str, Array]:
        return self.columns

    @abstractmethod
    def _cells(self, row: int) -> list[str]:
        """The text of one row's columns."""

    def _grid(self) -> list[list[str]]:
        rows = [[_printable(name), *self._cells(row)] for row, name in enumerate(self.names)]
        return [["", *self.columns], *rows]

    def __repr__(self) -> str:
        grid = self._grid()
        first, *widths = (max(map(len, column)) for column in zip(*grid, strict=True))
        lines = [
            "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()
            for name, *cells in grid
        ]
        return "\n".join([*lines, *map(_printable, self.notes)])

    def _repr_html_(self) -> str:
        headings, *rows = self._grid()
        body = "".join(f"<tr>{_tagged('th', row[:1])}{_tagged('td', row[1:])}</tr>" for row in rows)
        # The classes keep a notebook from reading a name's dollar signs as mathematics.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<table><thead><tr>{_tagged('th', headings)}</tr></thead><tbody>{body}</tbody></table>"
            f"{_tagged('p', list(self.notes))}</div>"
        )


def _tagged(tag: str, texts: list[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _printable(text: str) -> str:
    """A line break or a terminal's control code in a name is shown, and not obeyed."""
    return text if text.isprintable() else repr(text)[1:-1]
