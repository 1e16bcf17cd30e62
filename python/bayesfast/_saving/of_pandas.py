"""pandas objects that turn up as priors or as labels. Only a file that has one needs pandas."""

from collections.abc import Callable
from typing import Any

import numpy as np


def _pandas() -> Any:
    import pandas

    return pandas


def simplified(value: Any) -> tuple[str, list[Any]] | None:
    pandas = _pandas()
    if isinstance(value, pandas.Series):
        return "series", [np.asarray(value), value.index, value.name]
    if isinstance(value, pandas.DataFrame):
        return "frame", [np.asarray(value), value.index, value.columns]
    if isinstance(value, pandas.Index):
        return "index", [value.tolist(), list(value.names)]
    if isinstance(value, pandas.Interval):
        return "interval", [value.left, value.right, value.closed]
    if isinstance(value, pandas.Timestamp):
        return "timestamp", [value.isoformat()]
    return None


READERS: dict[str, Callable[[list[Any]], Any]] = {
    "series": lambda parts: _pandas().Series(parts[0], parts[1], name=parts[2]),
    "frame": lambda parts: _pandas().DataFrame(parts[0], parts[1], parts[2]),
    "index": lambda parts: _pandas().Index(parts[0]).set_names(parts[1]),
    "interval": lambda parts: _pandas().Interval(*parts),
    "timestamp": lambda parts: _pandas().Timestamp(parts[0]),
}
