"""One column of a frame, in a form that no longer depends on its library."""

import datetime
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import errors
from .arrays import as_numbers
from .matrix import Array


class Numbers(NamedTuple):
    chunks: list[Array]

    def joined(self) -> Array:
        return self.chunks[0] if len(self.chunks) == 1 else np.concatenate(self.chunks)

    @property
    def is_boolean(self) -> bool:
        return self.chunks[0].dtype.kind == "b"


class SparseNumbers(NamedTuple):
    """``values`` at ``rows``, and zero elsewhere."""

    n_rows: int
    rows: Array
    values: Array

    def joined(self) -> Array:
        dense = np.zeros(self.n_rows, self.values.dtype)
        dense[self.rows] = self.values
        return dense


class Categories(NamedTuple):
    """Row i holds ``values[codes[i]]``. Some of the values may occur in no row."""

    values: list[Any]
    codes: Array
    is_declared: bool = False  # the user chose a categorical type; this is not just text
    has_order: bool = False  # that type fixes the order of the values

    def occurring(self) -> Array:
        """For each value, whether some row holds it."""
        return np.bincount(self.codes, minlength=len(self.values)) > 0

    def recoded(self, new_codes: list[int]) -> Array:
        """The codes with k replaced by ``new_codes[k]``; not a copy if that changes nothing."""
        if new_codes == list(range(len(new_codes))):
            return self.codes
        smallest_signed_type = np.min_scalar_type(-max(max(new_codes), 0) - 1)
        return np.array(new_codes, smallest_signed_type).take(self.codes)


Column: TypeAlias = Numbers | SparseNumbers | Categories


def factorize(values: list[Any]) -> Categories:
    """Code values by hashing, which is much faster than sorting them."""
    code_of = {value: code for code, value in enumerate(dict.fromkeys(values))}
    codes = np.fromiter(map(code_of.__getitem__, values), np.int32, len(values))
    return Categories(list(code_of), codes)


def read_objects(objects: Array, place: str) -> Column:
    """Read Python objects, all of which must be text, or booleans, or numbers."""
    values = objects.tolist()
    types = set(map(type, values))

    def all_are(*kinds: type) -> bool:
        return all(issubclass(found, kinds) for found in types)

    if not values:
        return Numbers([np.empty(0)])
    if all_are(str):
        return factorize(values)
    if all_are(bool, np.bool_):
        return Numbers([objects.astype(bool)])
    if all_are(datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64):
        raise errors.temporal_data(place, type(values[0]).__name__)
    if all_are(Real, Decimal, np.bool_):
        inferred = np.array(values)
        return Numbers([inferred if inferred.dtype.kind in "iu" else as_numbers(objects, place)])
    for row, value in enumerate(values):
        if _is_missing(value):
            raise errors.missing_value(place, row)
    type_names = " and ".join(sorted(found.__name__ for found in types))
    raise errors.unsupported_type(place, f"object, holding {type_names}")


def _is_missing(value: object) -> bool:
    # pandas' marker is known by name, so that plain arrays need no pandas.
    is_nan = isinstance(value, float) and value != value
    return value is None or is_nan or type(value).__name__ == "NAType"
