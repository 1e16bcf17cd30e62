"""What a fit remembers about the columns of X, so that later data are read the same way."""

import warnings
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from .column import Column, Numbers, SparseNumbers
from .factors import Factor, learn_factor
from .frames import Frame
from .matrix import CORE_DTYPES, Array, Columns, Matrix
from .sparse import as_csr, sparse_block, stack_blocks
from .table import open_table


@dataclass(frozen=True)
class Schema:
    """The columns of X. ``factors`` has an entry for each, or is empty if all hold numbers."""

    n_features_in: int
    column_names: tuple[str, ...] | None = None
    factors: tuple[Factor | None, ...] = ()

    @property
    def feature_names_in(self) -> Array | None:
        return None if self.column_names is None else np.array(self.column_names, dtype=object)

    @cached_property
    def n_columns(self) -> int:
        """The width of the design matrix, with factors expanded."""
        return len(self.names) if self.factors else self.n_features_in

    @cached_property
    def names(self) -> tuple[str, ...]:
        """A name for each column of the design matrix, with factors expanded."""
        return tuple(
            expanded
            for name, factor in self._columns
            for expanded in ([name] if factor is None else factor.indicator_names(name))
        )

    def read(self, X: object, estimator_name: str) -> Matrix:
        """Later data as a matrix whose columns mean what they did during fit."""
        if (
            type(X) is np.ndarray
            and X.ndim == 2
            and X.shape[1] == self.n_features_in
            and X.dtype in CORE_DTYPES
            and X.flags.aligned
            and self.column_names is None
            and not self.factors
        ):
            return X
        table, names = open_table(X)
        order = self._match_columns(table, names, estimator_name)
        if not isinstance(table, Frame):
            return _read_matrix(table, order)
        columns = table.read_columns(_places(names or self.column_names, self.n_features_in))
        if order is not None:
            columns = [columns[position] for position in order]
        return self._assemble(table.shape[0], columns)

    def to_state(self) -> dict[str, Any]:
        """The schema in plain JSON types."""
        return {
            "n_features_in": self.n_features_in,
            "column_names": None if self.column_names is None else list(self.column_names),
            "factors": [
                None if factor is None else asdict(factor) | {"levels": list(factor.levels)}
                for factor in self.factors
            ],
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        names = state["column_names"]
        factors = tuple(
            None if factor is None else Factor(**factor | {"levels": tuple(factor["levels"])})
            for factor in state["factors"]
        )
        return cls(state["n_features_in"], None if names is None else tuple(names), factors)

    @cached_property
    def _columns(self) -> list[tuple[str, Factor | None]]:
        names = self.column_names or [f"x{j}" for j in range(self.n_features_in)]
        return list(zip(names, self.factors or [None] * len(names), strict=True))

    def _match_columns(
        self, table: Any, names: tuple[str, ...] | None, estimator_name: str
    ) -> list[int] | None:
        """Where the table has each fitted column, or None if they are in order already."""
        if self.factors and not isinstance(table, Frame):
            name = next(name for name, factor in self._columns if factor is not None)
            raise ValueError(
                f"X is not a data frame, but {estimator_name} was fitted on one whose column "
                f"{name!r} holds categories or booleans. Pass a data frame with the same columns."
            )
        if names is not None and self.column_names is not None:
            return None if names == self.column_names else _positions(self.column_names, names)
        if table.shape[1] != self.n_features_in:
            raise ValueError(
                f"X has {table.shape[1]} features, but {estimator_name} is expecting "
                f"{self.n_features_in} features as input."
            )
        if names != self.column_names:
            has, fitted = ("has", "without") if names else ("does not have valid", "with")
            message = f"X {has} feature names, but {estimator_name} was fitted {fitted} feature"
            warnings.warn(f"{message} names; columns are matched by position.", stacklevel=4)
        return None

    def _assemble(self, n_rows: int, columns: list[Column]) -> Matrix:
        entries: list[Any] = []
        for (name, factor), column in zip(self._columns, columns, strict=True):
            if factor is not None:
                entries.append(factor.encode(column, _place(name)))
            elif isinstance(column, Numbers):
                entries.append((column.chunks, None))
            elif isinstance(column, SparseNumbers):
                entries.append(column)
            else:
                raise ValueError(
                    f"Input {_place(name)} held numbers during fit, but now holds text or "
                    "categories. Convert it to numbers."
                )
        if SparseNumbers in map(type, entries):
            return stack_blocks([sparse_block(entry) for entry in entries])
        return Columns(n_rows, entries, list(self.names))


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
            return _unnamed_schema(n_columns), X
    table, names = open_table(X)
    n_rows, n_columns = table.shape
    if not isinstance(table, Frame):
        return Schema(n_columns, names), _read_matrix(table, None)
    places = _places(names, n_columns)
    columns = table.read_columns(places)
    factors = [
        learn_factor(column, place, drop_first, all_rows)
        for column, place in zip(columns, places, strict=True)
    ]
    first = next(filter(None, factors), None)
    if first and drop_first and not fit_intercept and not _has_constant(n_rows, columns):
        position = factors.index(first)
        factors[position] = learn_factor(columns[position], places[position], False, all_rows)
    schema = Schema(n_columns, names, tuple(factors) if first else ())
    if n_rows and not schema.names:
        raise ValueError(
            f"X leaves nothing to fit: {places[0]} has a single level, as has any other column. "
            "Add a column that varies, or declare every level in a categorical type."
        )
    return schema, schema._assemble(n_rows, columns)


@lru_cache(maxsize=64)
def _unnamed_schema(n_columns: int) -> Schema:
    return Schema(n_columns)


def _read_matrix(matrix: Any, order: list[int] | None) -> Matrix:
    if isinstance(matrix, np.ndarray):
        return matrix if order is None else matrix[:, order]
    return as_csr(matrix, order)


def _place(name: str) -> str:
    return f"column {name!r} of X"


def _places(names: tuple[str, ...] | None, n_columns: int) -> list[str]:
    return list(map(_place, names or _unnamed_schema(n_columns).names))


def _positions(fitted: tuple[str, ...], given: tuple[str, ...]) -> list[int]:
    # An extra column is refused too: it may be the dummy of a level that the fit never saw.
    problems = {
        "unseen at fit time": sorted(set(given) - set(fitted)),
        "seen at fit time, yet now missing": sorted(set(fitted) - set(given)),
    }
    lines = []
    for problem, names in problems.items():
        if names:
            lines += [f"Feature names {problem}:", *(f"- {name}" for name in names[:10])]
            lines += ["- ..."] * (len(names) > 10)
    if lines:
        heading = "The feature names should match those that were passed during fit."
        remedy = "Pass the columns in feature_names_in_, in any order."
        raise ValueError("\n".join([heading, *lines, remedy]))
    position_of = {name: position for position, name in enumerate(given)}
    return [position_of[name] for name in fitted]


def _has_constant(n_rows: int, columns: list[Column]) -> bool:
    """Whether the user supplied the constant term: as ones, or as full sets of boolean dummies."""
    if n_rows < 2:
        return False
    numbers = [column for column in columns if isinstance(column, Numbers)]
    if any(_is_all_ones(column) for column in numbers):
        return True
    flags = [column.joined() for column in numbers if column.is_boolean]
    n_true = sum(flags, start=np.zeros(n_rows, np.int32))
    return bool(n_true.min() == n_true.max() > 0)


def _is_all_ones(column: Numbers) -> bool:
    # The first few rows settle it for nearly every column.
    return all((chunk[:8] == 1).all() and (chunk == 1).all() for chunk in column.chunks)
