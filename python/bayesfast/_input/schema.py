"""What a fit remembers about the columns of X, so that later data are read the same way."""

from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np

from .._cached import cached_property
from .._warn import warn
from .column import Column, Numbers, SparseNumbers
from .factors import Factor, Level
from .frames import Frame
from .matrix import CORE_DTYPES, Array, Columns, Matrix
from .sparse import as_csc, as_csr, sparse_block, stack_blocks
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

    @property
    def widths(self) -> list[int]:
        """How many columns of the design matrix each column of X stands for."""
        return [len(factor.indicator_names("")) if factor else 1 for _, factor in self._columns]

    def read(self, X: object, estimator_name: str, once: bool = False) -> Matrix:
        """Later data as a matrix whose columns mean what they did during fit.

        If the core will read it only ``once``, sparse columns are left as they are.
        """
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
            if once and order is None and getattr(table, "format", None) == "csc":
                return as_csc(table)
            return read_matrix(table, order)
        if order is None and not self.factors and (values := table.read_whole()) is not None:
            return self.named(values)
        columns = table.read_columns(places(names or self.column_names, self.n_features_in))
        if order is not None:
            columns = [columns[position] for position in order]
        return self.assemble(table.shape[0], columns)

    def sources_in(self, other: "Schema") -> list[int | None]:
        """Where each column of the design matrix is in that of ``other``, if it is there at all."""
        position_of = {term: position for position, term in enumerate(other._terms())}
        return [position_of.get(term) for term in self._terms()]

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
        if {len(each) for each in (names, factors) if each} - {state["n_features_in"]}:
            raise ValueError("the saved model is damaged: its columns and their count differ")
        return cls(state["n_features_in"], None if names is None else tuple(names), factors)

    @cached_property
    def _columns(self) -> list[tuple[str, Factor | None]]:
        names = self.column_names or [f"x{j}" for j in range(self.n_features_in)]
        return list(zip(names, self.factors or [None] * len(names), strict=True))

    def _terms(self) -> list[tuple[str, Level | None]]:
        # Unlike the names, these cannot clash: a column may itself be called "town[Ely]".
        return [
            (name, level)
            for name, factor in self._columns
            for level in ([None] if factor is None else factor.levels[factor.drops_first :])
        ]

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
            warn(f"{message} names; columns are matched by position.")
        return None

    def named(self, values: Array) -> Columns:
        return Columns(len(values), values, list(self.names))

    def assemble(self, n_rows: int, columns: list[Column]) -> Matrix:
        entries: list[Any] = []
        for (name, factor), column in zip(self._columns, columns, strict=True):
            if factor is not None:
                entries.append(factor.encode(column, place(name)))
            elif isinstance(column, Numbers):
                entries.append((column.chunks, None))
            elif isinstance(column, SparseNumbers):
                entries.append(column)
            else:
                raise ValueError(
                    f"Input {place(name)} held numbers during fit, but now holds text or "
                    "categories. Convert it to numbers."
                )
        if SparseNumbers in map(type, entries):
            return stack_blocks([sparse_block(entry) for entry in entries])
        return Columns(n_rows, entries, list(self.names))


@lru_cache(maxsize=64)
def unnamed_schema(n_columns: int) -> Schema:
    return Schema(n_columns)


def read_matrix(matrix: Any, order: list[int] | None) -> Matrix:
    if isinstance(matrix, np.ndarray):
        return matrix if order is None else matrix[:, order]
    return as_csr(matrix, order)


def place(name: str) -> str:
    return f"column {name!r} of X"


def places(names: tuple[str, ...] | None, n_columns: int) -> list[str]:
    return list(map(place, names or unnamed_schema(n_columns).names))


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
