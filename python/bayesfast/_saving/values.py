"""Python values as JSON. What JSON lacks is an object whose "$" is one of a fixed set of words."""

import datetime
import math
import sys
from collections.abc import Callable
from dataclasses import asdict
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from .._input import Array
from .._mcmc import MCMC
from . import generators, of_pandas

TAG = "$"
_CORE_ARRAY = {"dtype", "shape", "data"}

# For each word: the type, the plain value that stands for it, and the way back.
_SIMPLE: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "tuple": (tuple, list, tuple),
    "frozenset": (frozenset, lambda items: sorted(items, key=repr), frozenset),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "decimal": (Decimal, str, Decimal),
    "fraction": (Fraction, lambda value: list(value.as_integer_ratio()), lambda p: Fraction(*p)),
    "datetime": (datetime.datetime, datetime.datetime.isoformat, datetime.datetime.fromisoformat),
    "date": (datetime.date, datetime.date.isoformat, datetime.date.fromisoformat),
    "time": (datetime.time, datetime.time.isoformat, datetime.time.fromisoformat),
    "timedelta": (
        datetime.timedelta,
        lambda span: [span.days, span.seconds, span.microseconds],
        lambda parts: datetime.timedelta(*parts),
    ),
    "mcmc": (MCMC, asdict, lambda fields: MCMC(**fields)),
    **generators.KINDS,
}
# A subclass, such as an enum, is saved as the value that it equals.
_OF_SUBCLASS: dict[type, Any] = {str: str.__str__, int: int.__int__, float: float.__float__}


class Encoder:
    """Collects ``arrays`` as it meets them, under the names that the JSON gives them."""

    def __init__(self) -> None:
        self.arrays: dict[str, Array] = {}

    def encode(self, value: Any, place: str) -> Any:
        """``place`` is the nearest key, for the message that refuses a value."""
        if value is None or type(value) in (bool, int, str):
            return value
        if type(value) is float:
            return value if math.isfinite(value) else {TAG: "float", "value": repr(value)}
        if isinstance(value, list):
            return [self.encode(item, place) for item in value]
        if isinstance(value, dict) and value.keys() != _CORE_ARRAY and _is_plain(value):
            return {key: self.encode(item, key) for key, item in value.items()}
        if isinstance(value, np.ndarray) and value.dtype.kind not in "OTV":
            name = f"arrays/{len(self.arrays)}.npy"
            self.arrays[name] = np.asarray(value)
            return {TAG: "array", "value": name}
        word, plain = _simplified(value, place)
        encoded = self.encode(plain, place)
        return encoded if word is None else {TAG: word, "value": encoded}


class Decoder:
    def __init__(self, read_array: Callable[[str], Array]) -> None:
        self._readers: dict[str, Callable[[Any], Any]] = {
            "float": float,
            "array": read_array,
            "core_array": _as_core_array,
            "scalar": lambda array: array[()],
            "objects": _as_objects,
            "dict": dict,
            **{word: back for word, (_, _, back) in _SIMPLE.items()},
            **of_pandas.READERS,
        }

    def decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return list(map(self.decode, value))
        if not isinstance(value, dict):
            return value
        if TAG in value:
            return self._readers[value[TAG]](self.decode(value["value"]))
        return {key: self.decode(item) for key, item in value.items()}


def _is_plain(mapping: dict[Any, Any]) -> bool:
    return TAG not in mapping and all(type(key) is str for key in mapping)


def _simplified(value: Any, place: str) -> tuple[str | None, Any]:
    """A word and a simpler value; no word if that value will do as it is."""
    if isinstance(value, dict):
        if value.keys() == _CORE_ARRAY and isinstance(value["data"], bytes):
            flat = np.frombuffer(value["data"], value["dtype"])
            return "core_array", flat.reshape(value["shape"], order="F")
        return "dict", list(map(list, value.items()))
    if isinstance(value, np.generic) and value.dtype.kind != "V":
        return "scalar", np.asarray(value)
    if isinstance(value, np.ndarray) and value.dtype.kind in "OT":
        return "objects", [list(value.shape), value.ravel().tolist()]
    if "pandas" in sys.modules and (found := of_pandas.simplified(value)):
        return found
    for word, (kind, plain, _) in _SIMPLE.items():
        if isinstance(value, kind):
            return word, plain(value)
    for kind, plain in _OF_SUBCLASS.items():
        if isinstance(value, kind):
            return None, plain(value)
    if isinstance(value, range) or (hasattr(value, "__array__") and _is_numeric(value)):
        return None, np.asarray(value)
    what = "a function" if callable(value) else f"a value of type {type(value).__name__}"
    raise TypeError(
        f"save cannot write {place}, which holds {what}: a saved model holds only data, never "
        "code. Use a built-in choice, numbers or text there, or else pickle the model."
    )


def _is_numeric(value: object) -> bool:
    return np.asarray(value).dtype.kind in "biuf"


def _as_core_array(array: Array) -> dict[str, Any]:
    return {"dtype": array.dtype.str, "shape": list(array.shape), "data": array.tobytes("F")}


def _as_objects(parts: list[Any]) -> Array:
    shape, items = parts
    return np.fromiter(items, object, len(items)).reshape(shape)
