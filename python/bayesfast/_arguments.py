"""Checks on arguments that are not data. Each returns its argument as a plain Python value."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core

Floats: TypeAlias = NDArray[np.float64]
RandomState: TypeAlias = int | np.random.Generator | np.random.RandomState | None

LARGEST_COUNT = 2**48
LARGEST_SHAPE = 1e140


def listing(values: Sequence[object], most: int = 20) -> str:
    """The first few values, for a message."""
    return ", ".join(map(repr, values[:most])) + ", ..." * (len(values) > most)


def flag(value: object, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def choice(value: object, name: str, *options: str) -> str:
    if not (isinstance(value, str) and value in options):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}.")
    return value


def count(value: object, name: str, least: int = 1) -> int:
    if type(value) is not int:
        if isinstance(value, bool) or not isinstance(value, Integral):
            raise TypeError(f"{name} must be a whole number, not {value!r}.")
        value = int(value)
    if not least <= value <= LARGEST_COUNT:
        raise ValueError(f"{name} must be between {least} and 2**48, not {value}.")
    return value


def draws(value: object, name: str, numbers_each: float, least: int = 1) -> int:
    """A count of draws that fits in memory, if making each takes so many floats."""
    size = count(value, name, least)
    if size > 1:
        _core.ensure_room(size * numbers_each, f"{size} draws")
    return size


def number(value: object, name: str) -> float:
    if type(value) is not float:
        if isinstance(value, bool) or not isinstance(value, Real):
            raise TypeError(f"{name} must be a number, not {value!r}.")
        try:
            value = float(value)
        except OverflowError:
            raise ValueError(f"{name} is too large for float64.") from None
    if not math.isfinite(value):
        raise ValueError(f"{name} must be finite, not {value}.")
    return value


def positive(value: object, name: str, most: float = math.inf) -> float:
    checked = number(value, name)
    if not 0 < checked <= most:
        limit = "" if math.isinf(most) else f" and at most {most:g}"
        raise ValueError(f"{name} must be above 0{limit}, not {checked}.")
    return checked


def tail(level: object) -> float:
    """The probability on each side of a central interval."""
    checked = number(level, "level")
    if not 0 < checked < 1:
        raise ValueError(f"level must be between 0 and 1, such as 0.95, not {checked}.")
    return (1 - checked) / 2


def gamma(value: Any, name: str, least_shape: float = 0.0) -> tuple[float, float]:
    """The shape and rate of a gamma prior; None is zero for both."""
    if value is None:
        return 0.0, 0.0
    if np.shape(value) != (2,):
        raise TypeError(f"{name} must be a pair (shape, rate) or None, not {value!r}.")
    shape, rate = number(value[0], f"{name}'s shape"), number(value[1], f"{name}'s rate")
    if shape < least_shape or rate < 0:
        raise ValueError(f"{name} is (shape, rate), which cannot be negative here: {value!r}.")
    if shape > LARGEST_SHAPE:
        raise ValueError(f"{name}'s shape must be at most {LARGEST_SHAPE:g}, not {shape:g}.")
    return shape, rate


def numbers(value: object, name: str) -> float | Floats:
    """A number, vector or matrix; the core checks its size and its values."""
    if type(value) is float:
        return value
    array = np.asarray(value)
    if array.dtype.kind not in "iuf" or array.ndim > 2:
        raise TypeError(f"{name} must be a number, a vector or a matrix, not {value!r}.")
    return float(array) if array.ndim == 0 else array.astype(np.float64)


def numbers_or(keyword: str, value: object, name: str) -> float | Floats | None:
    """As `numbers`, with None for the keyword."""
    if not isinstance(value, str):
        return numbers(value, name)
    if value != keyword:
        raise ValueError(f"{name} must be {keyword!r} or numbers, not {value!r}.")
    return None


def generator(random_state: RandomState) -> np.random.Generator:
    if isinstance(random_state, np.random.Generator):
        return random_state
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31, size=4))
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError) as error:
        message = "random_state must be a non-negative int, a numpy Generator or None"
        raise ValueError(f"{message}, not {random_state!r}.") from error
