"""Columns of Arrow tables and record batches."""

import numpy as np
import pyarrow as pa

from . import errors
from .arrays import as_numbers
from .column import Categories, Column, Numbers


def read_columns(table: pa.Table | pa.RecordBatch, places: list[str]) -> list[Column]:
    return list(map(read_column, table.columns, places))


def read_column(array: pa.Array | pa.ChunkedArray, place: str) -> Column:
    if array.null_count:
        raise errors.missing_value(place, array.is_null().to_numpy(zero_copy_only=False).argmax())
    dtype = array.type
    if pa.types.is_floating(dtype) or pa.types.is_integer(dtype) or pa.types.is_boolean(dtype):
        chunks = (array.chunks or [_joined(array)]) if hasattr(array, "chunks") else [array]
        return Numbers([as_numbers(c.to_numpy(zero_copy_only=False), place) for c in chunks])
    if pa.types.is_decimal(dtype) or pa.types.is_null(dtype):
        return read_column(array.cast(pa.float64()), place)
    if pa.types.is_dictionary(dtype):
        categories = _read_dictionary(_joined(array), place)
        return categories._replace(is_declared=True, has_order=dtype.ordered)
    if str(dtype) in ("string", "large_string", "string_view"):
        return _read_dictionary(_joined(array.dictionary_encode()), place)
    if pa.types.is_temporal(dtype):
        raise errors.temporal_data(place, dtype)
    raise errors.unsupported_type(place, dtype)


def _joined(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _read_dictionary(array: pa.DictionaryArray, place: str) -> Categories:
    if array.dictionary.null_count:
        # null_count overlooks the rows that point at a null in the dictionary.
        decoded = array.dictionary_decode()
        if decoded.null_count:
            raise errors.missing_value(place, np.argmax(decoded.is_null().to_pylist()))
        array = decoded.dictionary_encode()
    return Categories(array.dictionary.to_pylist(), as_numbers(array.indices.to_numpy(), place))
