"""Columns of polars frames."""

import polars as pl

from . import errors
from .arrays import as_numbers
from .column import Categories, Column, Numbers, read_objects
from .matrix import MOST_VALUES_TO_COPY, Array

_NUMPY_TYPES = frozenset(
    {pl.Boolean, pl.Float32, pl.Float64}
    | {pl.Int8, pl.Int16, pl.Int32, pl.Int64}
    | {pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64}
)
_NUMBER_TYPES = _NUMPY_TYPES - {pl.Boolean, pl.UInt64}  # the last may have no common type
# Up to here, copying a whole frame is quicker than asking polars for each column.
_MOST_ROWS_TO_COPY = 2048


def read_whole(frame: pl.DataFrame) -> Array | None:
    rows, columns = frame.shape
    is_small = rows <= _MOST_ROWS_TO_COPY and rows * columns <= MOST_VALUES_TO_COPY
    if is_small and _NUMBER_TYPES.issuperset(map(type, frame.dtypes)):
        return frame.to_numpy()  # a null becomes NaN, which the core names
    return None


def read_columns(frame: pl.DataFrame, places: list[str]) -> list[Column]:
    return list(map(read_column, frame.get_columns(), places))


def read_column(series: pl.Series, place: str) -> Column:
    if series.null_count():
        raise errors.missing_value(place, series.is_null().arg_max())
    dtype = series.dtype
    if type(dtype) in _NUMPY_TYPES:
        chunks = series.get_chunks() if series.n_chunks() > 1 else [series]
        return Numbers([as_numbers(chunk.to_numpy(), place) for chunk in chunks])
    if dtype.is_numeric() or dtype == pl.Null:
        return read_column(series.cast(pl.Float64), place)
    if isinstance(dtype, pl.Enum):
        codes = series.to_physical().to_numpy()
        return Categories(dtype.categories.to_list(), codes, is_declared=True, has_order=True)
    if isinstance(dtype, pl.String | pl.Categorical):
        # A Categorical shares its categories with unrelated columns, so only its values count.
        text = series.cast(pl.String)
        values = text.unique().to_list()
        codes = text.cast(pl.Enum(values)).to_physical().to_numpy()
        return Categories(values, codes, is_declared=isinstance(dtype, pl.Categorical))
    if dtype == pl.Object:
        return read_objects(series.to_numpy(), place)
    if dtype.is_temporal():
        raise errors.temporal_data(place, dtype)
    raise errors.unsupported_type(place, dtype)
