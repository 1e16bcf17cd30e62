"""Recognises frames and series, and hands them to the reader for their library.

The three main libraries are read directly: narwhals exposes neither chunks nor category codes, and
wrapping a column costs more than reading it.
"""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
from narwhals import dependencies

from .column import Column
from .matrix import Array


class Frame(NamedTuple):
    native: Any
    labels: list[Any]
    reader: Callable[[Any, list[str]], list[Column]]
    # The frame as one array, if it holds only numbers and that is quicker than its columns.
    whole_reader: Callable[[Any], Array | None] = lambda _: None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.native), len(self.labels)

    def read_columns(self, places: list[str]) -> list[Column]:
        return self.reader(self.native, places)

    def read_whole(self) -> Array | None:
        return self.whole_reader(self.native)


def unwrap_model_matrix(data: Any) -> tuple[Any, list[str] | None]:
    """What a formulaic ``ModelMatrix`` wraps, and its column names; other data as it is."""
    formulaic = sys.modules.get("formulaic")
    if formulaic is None or not isinstance(data, formulaic.ModelMatrix):
        return data, None
    spec = data.model_spec
    return data.__wrapped__, None if spec is None else list(spec.column_names)


def is_dask(X: object) -> bool:
    # Without importing Dask. xarray's objects have its methods even when they hold plain arrays.
    return type(X).__module__.startswith("dask")


def as_frame(data: Any, name: str) -> Frame | None:
    if dependencies.is_pandas_dataframe(data):
        from . import from_pandas

        return Frame(data, data.columns.tolist(), from_pandas.read_columns, from_pandas.read_whole)
    if dependencies.is_polars_dataframe(data):
        from . import from_polars

        return Frame(data, data.columns, from_polars.read_columns, from_polars.read_whole)
    if _is_arrow(data, "Table", "RecordBatch"):
        from . import from_arrow

        return Frame(data, data.schema.names, from_arrow.read_columns)
    if is_dask(data) and hasattr(data, "columns"):
        raise TypeError(f"Input {name} is a Dask frame, but must be in memory: {name}.compute().")
    wrapped = nw.from_native(data, pass_through=True)
    if isinstance(wrapped, nw.LazyFrame):
        raise TypeError(f"Input {name} is a lazy frame. Collect it first, as in {name}.collect().")
    if isinstance(wrapped, nw.DataFrame):
        return as_frame(wrapped.to_arrow(), name)
    return None


def read_series(data: Any, place: str) -> Column | None:
    """The column that ``data`` holds, or None if it is not a series."""
    if dependencies.is_pandas_series(data):
        from . import from_pandas

        return from_pandas.read_column(data, place)
    if dependencies.is_polars_series(data):
        from . import from_polars

        return from_polars.read_column(data, place)
    if _is_arrow(data, "Array", "ChunkedArray"):
        from . import from_arrow

        return from_arrow.read_column(data, place)
    return None


def _is_arrow(data: object, *class_names: str) -> bool:
    pyarrow = sys.modules.get("pyarrow")
    return pyarrow is not None and any(isinstance(data, getattr(pyarrow, c)) for c in class_names)
