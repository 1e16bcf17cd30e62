"""Dense arrays: borrowed when the core can read them, converted when it cannot."""

import numpy as np

from . import errors
from .matrix import CORE_DTYPES, Array


def as_array(values: object, place: str) -> Array:
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        row, *column = np.argwhere(np.atleast_1d(values.mask))[0]
        raise errors.missing_value(f"column {column[0]} of {place}" if column else place, row)
    try:
        return np.asarray(values)
    except ValueError as error:
        raise ValueError(f"Input {place} is not a rectangular array: {error}") from error


def aligned(array: Array) -> Array:
    """A copy if the core could not read it, as when Dask leaves it where it lay in a message."""
    return array if array.flags.aligned else array.copy()


def as_numbers(array: Array, place: str) -> Array:
    """The same values in an aligned array of one of the core's dtypes."""
    if array.dtype in CORE_DTYPES:
        return aligned(array)
    kind = array.dtype.kind
    if kind in "iuf":
        native = array.dtype.newbyteorder("=")
        return array.astype(native if native in CORE_DTYPES else np.float64)
    if kind == "O":
        try:
            return array.astype(np.float64)
        except TypeError as error:
            raise TypeError(_not_numbers(place, error)) from error
        except (ValueError, OverflowError) as error:
            raise ValueError(_not_numbers(place, error)) from error
    if kind in "SUT":
        raise ValueError(_not_numbers(place, "it holds strings"))
    if kind == "c":
        raise errors.complex_data(place)
    if kind in "mM":
        raise errors.temporal_data(place, array.dtype)
    raise errors.unsupported_type(place, array.dtype)


def _not_numbers(place: str, reason: object) -> str:
    advice = ", or pass a data frame, whose text columns become categories" if place == "X" else ""
    return f"Input {place} must hold numbers: {reason}. Convert it to numbers{advice}."
