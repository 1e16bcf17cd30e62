"""New rows in the form of X, in which a column or two vary and the others are held still."""

from collections import Counter
from collections.abc import Mapping
from numbers import Integral
from typing import Any, cast

import narwhals.stable.v2 as nw
import numpy as np
import scipy.sparse

from .. import _arguments as check
from .._arguments import Floats, listing
from .._input import Array, unwrap_model_matrix

MOST_POINTS = 3000


class Table:
    """X as the user holds it. A pipeline may accept what an estimator would not, such as NaN."""

    def __init__(self, X: object) -> None:
        data: Any = nw.from_native(unwrap_model_matrix(X)[0], pass_through=True)
        if isinstance(data, nw.LazyFrame):
            raise TypeError("X is a lazy frame. Collect it, or a sample of it, first.")
        if scipy.sparse.issparse(data):
            data = scipy.sparse.csc_array(cast(Any, data))
        elif not isinstance(data, nw.DataFrame):
            data = np.asarray(X)
        if len(data.shape) != 2 or 0 in data.shape:
            raise ValueError(f"X must have rows and columns, but its shape is {data.shape}.")
        self._data: Any = data
        self._is_frame = isinstance(data, nw.DataFrame)
        self._is_sparse: bool = scipy.sparse.issparse(data)
        self.n_rows, width = data.shape
        self.names = tuple(data.columns if self._is_frame else (f"x{j}" for j in range(width)))

    def position(self, key: object) -> int:
        if key in self.names:
            return self.names.index(key)
        if isinstance(key, Integral) and 0 <= int(key) < len(self.names):
            return int(key)
        raise ValueError(f"X has no column {key!r}. It has {listing(self.names, 12)}.")

    def numbers(self, position: int) -> Floats:
        """A column that is to be an axis."""
        values = self._column(position)
        if values.dtype.kind != "f":
            raise ValueError(
                f"Column {self.names[position]!r} does not hold numbers, so it cannot be an axis. "
                "Choose another, and give this one a value with at=."
            )
        return values

    def span(self, position: int, margin: float) -> tuple[float, float]:
        """A column's range, widened on each side by a share of itself."""
        values = self.numbers(position)
        values = values[np.isfinite(values)]
        if len(values) == 0 or np.ptp(values) == 0:
            raise ValueError(f"Column {self.names[position]!r} does not vary: it has no range.")
        return values.min() - margin * np.ptp(values), values.max() + margin * np.ptp(values)

    def shown(self, rng: np.random.Generator) -> tuple[Array, str]:
        """The rows to draw as points, and their label."""
        if self.n_rows <= MOST_POINTS:
            return np.arange(self.n_rows), "data"
        label = f"{MOST_POINTS:,} of {self.n_rows:,} rows"
        return rng.choice(self.n_rows, MOST_POINTS, replace=False), label

    def grid(self, varied: dict[int, Floats], at: Mapping[Any, object] | None) -> object:
        """The other columns are as ``at`` says, or else at their median or commonest value."""
        if not isinstance(at, Mapping | None):
            raise TypeError(f"at must be a dict from columns to values, not {at!r}.")
        size, numbers = len(next(iter(varied.values()))), dict(varied)
        sources: dict[int, int] = {}
        for key, value in (at or {}).items():
            if (position := self.position(key)) in varied:
                raise ValueError(f"Column {key!r} is an axis, so at cannot hold it still.")
            if (column := self._column(position)).dtype.kind == "f":
                numbers[position] = np.full(size, check.number(value, f"at[{key!r}]"))
            elif value in (levels := column.tolist()):
                sources[position] = levels.index(value)
            else:
                raise ValueError(f"No row of X has {value!r} in column {key!r}.")
        if self._is_sparse:
            return self._sparse_grid(size, numbers)
        for position in set(range(len(self.names))) - numbers.keys() - sources.keys():
            sources[position] = _typical_row(self._column(position))
        return (self._frame_grid if self._is_frame else self._array_grid)(size, numbers, sources)

    def _column(self, position: int) -> Array:
        """As floats if it holds numbers, which booleans and categories do not."""
        if self._is_frame:
            series = self._data.get_column(self.names[position])
            if series.dtype.is_numeric():
                return np.asarray(series.cast(nw.Float64).to_numpy(), np.float64)
            values = np.fromiter(series.to_list(), object, self.n_rows)
            if series.dtype != nw.Object:
                return values
        elif self._is_sparse:
            return np.asarray(self._data[:, [position]].toarray()[:, 0], np.float64)
        else:
            values = self._data[:, position]
        kind = np.array(values.tolist()).dtype.kind if values.dtype == object else values.dtype.kind
        return values.astype(np.float64) if kind in "iuf" else values

    def _frame_grid(self, size: int, numbers: dict[int, Floats], sources: dict[int, int]) -> object:
        # Taking a row of a column keeps its type, and with that the levels of a category.
        frame = self._data
        held = (frame.get_column(self.names[j])[[row]] for j, row in sources.items())
        rows = frame.head(1).with_columns(*held)[np.zeros(size, np.intp)]
        backend = frame.implementation
        new = (nw.new_series(self.names[j], each, backend=backend) for j, each in numbers.items())
        return nw.maybe_reset_index(rows).with_columns(*new).to_native()

    def _array_grid(self, size: int, numbers: dict[int, Floats], sources: dict[int, int]) -> object:
        dtype = object if self._data.dtype == object else np.float64
        rows = np.empty((size, len(self.names)), dtype)
        for position, row in sources.items():
            rows[:, position] = self._data[row, position]
        for position, values in numbers.items():
            rows[:, position] = values
        return rows

    def _sparse_grid(self, size: int, numbers: dict[int, Floats]) -> object:
        medians = np.zeros((1, len(self.names)))
        for position in np.flatnonzero(2 * np.diff(self._data.indptr) >= self.n_rows).tolist():
            column = self._column(position)
            medians[0, position] = column[_typical_row(column)]
        rows = scipy.sparse.csr_array(medians)[np.zeros(size, np.intp)].tolil()
        rows[:, list(numbers)] = np.column_stack(list(numbers.values()))
        return rows.tocsr()


def read_targets(y: object, table: Table) -> Array:
    values = np.ravel(np.asarray(y))
    if len(values) != table.n_rows:
        raise ValueError(f"X has {table.n_rows} rows, but y has {len(values)}.")
    return values


def _typical_row(column: Array) -> int:
    """One that holds the lower median of numbers, or the commonest of other values."""
    if column.dtype.kind == "f":
        middle = max(int(np.sum(~np.isnan(column))) - 1, 0) // 2
        return int(np.argpartition(column, middle)[middle])
    values = column.tolist()
    return int(values.index(Counter(values).most_common(1)[0][0]))
