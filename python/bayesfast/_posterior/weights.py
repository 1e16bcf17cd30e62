"""Reading the weights of contrasts, and naming the combinations that they make."""

from collections import Counter
from typing import Any

import numpy as np

from .. import _arguments as check
from .._arguments import Floats, listing

TERMS_NAMED = 6


def read_contrasts(weights: Any, names: tuple[str, ...]) -> tuple[tuple[str, ...], Floats]:
    """A label and a row of weights for each combination."""
    if _is_named(weights):
        entries = list(weights.items())
        if entries and all(_is_named(value) or np.ndim(value) for _, value in entries):
            rows = [_read_row(value, names) for _, value in entries]
            return tuple(str(label) for label, _ in entries), np.array(rows)
        several = [weights]
    else:
        listed = isinstance(weights, list | tuple) and all(map(_is_list_or_named, weights))
        several = list(weights) if listed or np.ndim(weights) == 2 else [weights]
    if not several:
        raise ValueError("weights holds no contrast.")
    rows = [_read_row(each, names) for each in several]
    return tuple(_label(row, names) for row in rows), np.array(rows)


def _is_named(weights: object) -> bool:
    return hasattr(weights, "items")  # a pandas Series is no Mapping, but is matched by name too


def _is_list_or_named(weights: Any) -> bool:
    return _is_named(weights) or np.ndim(weights) > 0


def _read_row(weights: Any, names: tuple[str, ...]) -> Floats:
    if _is_named(weights):
        return _read_named(list(weights.items()), names)
    row = np.asarray(weights)
    if row.dtype.kind not in "biuf" or row.ndim != 1:
        raise TypeError(
            f"weights must be a dict of names and numbers, a vector or a matrix, not {weights!r}."
        )
    if len(row) != len(names):
        raise ValueError(
            f"weights has {len(row)} entries, but it needs one for each of the {len(names)} "
            f"parameters, in the order of posterior_.names: {listing(names)}."
        )
    if not np.isfinite(row).all():
        raise ValueError("weights contains NaN or infinity.")
    return row.astype(np.float64)


def _read_named(entries: list[tuple[Any, Any]], names: tuple[str, ...]) -> Floats:
    if not entries:
        raise ValueError("weights names no parameter.")
    counts, places = Counter(names), {name: place for place, name in enumerate(names)}
    row = np.zeros(len(names))
    for name, weight in entries:
        if name not in places:
            raise ValueError(f"weights names {name!r}, but the parameters are {listing(names)}.")
        if counts[name] > 1:
            raise ValueError(f"{counts[name]} parameters are named {name!r}; pass a vector.")
        row[places[name]] += check.number(weight, f"The weight of {name!r}")
    return row


def _label(row: Floats, names: tuple[str, ...]) -> str:
    """Such as "a - 2*b", with the added terms first."""
    places = np.concatenate([np.flatnonzero(row > 0), np.flatnonzero(row < 0)])
    text = ""
    for place in places[:TERMS_NAMED]:
        size = "" if abs(row[place]) == 1 else f"{abs(row[place]):g}*"
        signs = (" + ", " - ") if text else ("", "-")
        text += f"{signs[int(row[place] < 0)]}{size}{names[place]}"
    return (text or "0") + " ..." * (len(places) > TERMS_NAMED)
