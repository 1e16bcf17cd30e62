"""A table of a posterior's parameters."""

from dataclasses import dataclass

from .._arguments import Floats

FORMATS = {"r_hat": ".3f", "ess_bulk": ".0f", "ess_tail": ".0f"}


@dataclass(frozen=True, eq=False)
class Summary:
    """Named rows, columns of numbers, and lines of notes below them. Print it to read it."""

    names: tuple[str, ...]
    columns: dict[str, Floats]
    notes: tuple[str, ...]
    pruned: frozenset[int] = frozenset()

    def __repr__(self) -> str:
        names = ["", *self.names]
        name_width = max(map(len, names))
        lines = [name.ljust(name_width) for name in names]
        for heading, values in self.columns.items():
            cells = [heading, *(format(value, FORMATS.get(heading, ".4g")) for value in values)]
            width = max(map(len, cells)) + 2
            lines = [line + cell.rjust(width) for line, cell in zip(lines, cells, strict=True)]
        for row in self.pruned:
            lines[row + 1] = self.names[row].ljust(name_width) + "  pruned"
        return "\n".join([*lines, *self.notes])
