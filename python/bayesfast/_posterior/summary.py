"""A table of a posterior's parameters."""

import math
from dataclasses import dataclass

from .._input.matrix import Array
from .._table import Table

FORMATS = {"sd": ".4g", "P(>0)": ".3f", "r_hat": ".3f", "ess_bulk": ".0f", "ess_tail": ".0f"}


@dataclass(frozen=True, eq=False, repr=False)
class Summary(Table):
    """A row for each parameter. Print it, or convert it with `to_pandas` or `to_polars`.

    Attributes
    ----------
    names : tuple of str
    columns : dict of ndarray
        The mean, the sd, the interval's ends, P(>0), and for draws R̂ and the effective sizes.
    notes : tuple of str
        The lines below the table, which state the noise sd and the prior.
    pruned : ndarray of bool, or None
        Which rows are pruned, for a model that prunes. Frames have it as their last column.
    """

    pruned: Array | None = None

    def _frame_columns(self) -> dict[str, Array]:
        return self.columns if self.pruned is None else self.columns | {"pruned": self.pruned}

    def _cells(self, row: int) -> list[str]:
        if self.pruned is not None and self.pruned[row]:
            return ["pruned", *[""] * (len(self.columns) - 1)]
        values = {heading: float(column[row]) for heading, column in self.columns.items()}
        mean, _, low, high, *_ = values.values()
        location = f".{_digits(mean, high - low)}g"
        return [format(value, FORMATS.get(heading, location)) for heading, value in values.items()]


def _digits(mean: float, width: float) -> int:
    """Four, or as many more as tell the ends of the interval apart."""
    if not 0 < width < abs(mean):
        return 4
    return min(max(4, 2 + math.ceil(math.log10(abs(mean)) - math.log10(width))), 12)
