"""What `loo` returns: elpd = Σ wᵢ·log p(yᵢ | the other rows)."""

import math
import zlib
from dataclasses import dataclass
from typing import Self

import numpy as np

from .._arguments import Floats, listing
from .._cached import cached_property
from .._input import Array
from .._warn import warn

ROWS_NAMED = 5


@dataclass(frozen=True, eq=False)
class LooResult:
    """How well a model predicts each row from the others. Rank several with `bayesfast.compare`.

    Attributes
    ----------
    pointwise : ndarray of shape (n,)
        Each row's log predictive density when it is left out; -inf for a row in `unscored`.
    weights : ndarray of shape (n,) or None
        How many times each row counts. Of a row that counts several times, one copy is left out.
    method : str
        How the densities were found.
    pareto_k : ndarray of shape (n,) or None
        For importance sampling, the shape of the tail of each row's ratios.
    pareto_k_limit : float
        The largest ``pareto_k`` at which an estimate can be trusted.
    """

    pointwise: Floats
    weights: Floats | None
    method: str
    pareto_k: Floats | None
    pareto_k_limit: float
    _targets: tuple[str, int]

    @classmethod
    def _of(
        cls,
        pointwise: Floats,
        targets: Array,
        weights: Array | None,
        method: str,
        *,
        labels: bool,
        pareto_k: Floats | None = None,
        pareto_k_limit: float = 0.7,
    ) -> Self:
        """Wraps the densities, and warns of doubtful rows. ``labels``: the targets are classes."""
        checksum = zlib.crc32(np.ascontiguousarray(targets, np.float64).data)
        counts = None if weights is None else np.array(weights, np.float64)
        for array in (pointwise, counts, pareto_k):
            if array is not None:
                array.setflags(write=False)
        kind = "labels" if labels else "numbers"
        result = cls(pointwise, counts, method, pareto_k, pareto_k_limit, (kind, checksum))
        if len(result.unscored) == (len(pointwise) if counts is None else np.count_nonzero(counts)):
            raise ValueError(
                "loo can score no row: without any one of them, the rest do not determine its "
                "prediction. Add rows, or use a stronger prior."
            )
        for doubt in result._doubts():
            warn(doubt)
        return result

    @property
    def elpd(self) -> float:
        """The expected log predictive density: the weighted sum over the scored rows."""
        return self._total[0]

    @property
    def se(self) -> float:
        """The standard error of `elpd`, from the spread between rows."""
        return self._total[1]

    @cached_property
    def unscored(self) -> Array:
        """Rows of which the others say nothing, such as a level's only row under a flat prior."""
        return np.flatnonzero(~np.isfinite(self.pointwise))

    @cached_property
    def unreliable(self) -> Array:
        """Rows whose ``pareto_k`` is over the limit."""
        if self.pareto_k is None:
            return np.empty(0, np.intp)
        return np.flatnonzero(self.pareto_k > self.pareto_k_limit)

    @cached_property
    def _total(self) -> tuple[float, float]:
        return total_and_error(self.pointwise, self.weights, self.unscored)

    def _doubts(self) -> list[str]:
        doubts = []
        if len(self.unscored):
            doubts.append(
                f"elpd leaves out {name_rows(self.unscored)}, which the other rows cannot predict, "
                "as with the only row of a level under a flat prior. Merge rare levels, or use a "
                "proper prior."
            )
        if len(self.unreliable):
            doubts.append(
                f"Pareto k is over {self.pareto_k_limit:.2g} for {name_rows(self.unreliable)}, so "
                "elpd is likely too high. Refit without each such row, or use K-fold validation."
            )
        return doubts

    def __repr__(self) -> str:
        rows = len(self.pointwise) - len(self.unscored)
        lines = [f"elpd {self.elpd:.2f} (se {self.se:.2f}) on {rows:,} rows; {self.method}"]
        if self.pareto_k is not None:
            lines.append(f"largest Pareto k {self.pareto_k.max():.2f}")
        return "\n".join(lines + self._doubts())


def total_and_error(values: Floats, weights: Floats | None, skipped: Array) -> tuple[float, float]:
    """The weighted sum of all but the skipped values, and its standard error."""
    values = np.delete(values, skipped)
    counts = np.ones_like(values) if weights is None else np.delete(weights, skipped)
    count, total = float(counts.sum()), float((counts * values).sum())
    if count <= 1:
        return total, math.inf
    squares = float((counts * (values - total / count) ** 2).sum())
    return total, math.sqrt(squares * count / (count - 1))


def name_rows(rows: Array) -> str:
    if len(rows) == 1:
        return f"row {rows[0]}"
    return f"{len(rows):,} rows ({listing(rows[: ROWS_NAMED + 1].tolist(), ROWS_NAMED)})"
