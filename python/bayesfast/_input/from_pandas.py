"""Columns of pandas frames."""

import numpy as np
import pandas as pd

from . import errors
from .arrays import aligned, as_numbers
from .column import Categories, Column, Numbers, SparseNumbers, read_objects
from .matrix import CORE_DTYPES, MOST_VALUES_TO_COPY, Array

_NUMBER_TYPES = CORE_DTYPES - {np.dtype(bool)}
# Up to here, copying a whole frame is quicker than having pandas build a Series for each column.
_MOST_ROWS_TO_COPY = 8192


def read_whole(frame: pd.DataFrame) -> Array | None:
    dtypes = {dtype if isinstance(dtype, np.dtype) else None for dtype in frame.dtypes.tolist()}
    if not dtypes <= _NUMBER_TYPES:
        return None
    is_small = len(frame) <= _MOST_ROWS_TO_COPY and frame.size <= MOST_VALUES_TO_COPY
    if is_small or (len(dtypes) == 1 and _is_one_array(frame.iloc[:1])):
        return aligned(frame.to_numpy())
    return None


def _is_one_array(head: pd.DataFrame) -> bool:
    return np.may_share_memory(head.to_numpy(), head.to_numpy())


def read_columns(frame: pd.DataFrame, places: list[str]) -> list[Column]:
    return [
        read_column(series, place) for (_, series), place in zip(frame.items(), places, strict=True)
    ]


def read_column(series: pd.Series, place: str) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        if dtype.kind == "O":
            return read_objects(series.to_numpy(), place)
        return Numbers([as_numbers(series.values, place)])
    if isinstance(dtype, pd.ArrowDtype):
        from . import from_arrow

        return from_arrow.read_column(series.array.__arrow_array__(), place)
    if isinstance(dtype, pd.SparseDtype):
        return _read_sparse(series.array, place)
    _refuse_missing(series.array.isna(), place)
    if isinstance(dtype, pd.CategoricalDtype):
        levels = dtype.categories.tolist()
        return Categories(levels, series.array.codes, is_declared=True, has_order=True)
    if isinstance(dtype, pd.StringDtype):
        codes, values = series.array.factorize()
        return Categories(values.tolist(), codes)
    if dtype.kind in "biuf":
        return Numbers([as_numbers(series.to_numpy(dtype.type), place)])
    if dtype.kind in "mM" or isinstance(dtype, pd.PeriodDtype):
        raise errors.temporal_data(place, dtype)
    raise errors.unsupported_type(place, dtype)


def _read_sparse(array: pd.arrays.SparseArray, place: str) -> Column:
    if array.npoints < len(array):
        if pd.isna(array.fill_value):
            row = np.asarray(array.isna()).argmax()
            raise ValueError(
                f"Input {place} is sparse with NaN as its fill value, so row {row} is missing. "
                "If the gaps stand for zeros, call fillna(0) first."
            )
        if array.fill_value != 0:
            return read_column(pd.Series(array.to_dense()), place)
    rows = array.sp_index.to_int_index().indices
    return SparseNumbers(len(array), rows, as_numbers(array.sp_values, place))


def _refuse_missing(is_missing: Array, place: str) -> None:
    if is_missing.any():
        raise errors.missing_value(place, is_missing.argmax())
