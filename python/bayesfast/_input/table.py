"""X in any of its forms, checked for shape and column names."""

from collections import Counter
from typing import Any

import numpy as np
import scipy.sparse

from .arrays import as_array, as_numbers
from .frames import as_frame, unwrap_model_matrix


def open_table(X: object) -> tuple[Any, tuple[str, ...] | None]:
    """X as a ``Frame``, a SciPy sparse matrix or a numeric array; and its column names, if any."""
    data, labels = unwrap_model_matrix(X)
    if scipy.sparse.issparse(data):
        table: Any = data
    elif not isinstance(data, np.ndarray) and (frame := as_frame(data, "X")) is not None:
        table, labels = frame, frame.labels
    else:
        table = as_array(data, "X")
        if table.ndim == 2:
            table = as_numbers(table, "X")
    _check_shape(table.shape, X)
    return table, None if labels is None else _column_names(labels)


def _check_shape(shape: tuple[int, ...], X: object) -> None:
    if len(shape) != 2:
        raise ValueError(
            f"Expected a 2D array or a data frame for X, got {type(X).__name__} of shape {shape}. "
            "Reshape your data to one row a sample and one column a feature: X.reshape(-1, 1) "
            "or X.to_frame() for a single feature, X.reshape(1, -1) or X.to_frame().T for a "
            "single sample."
        )
    if shape[1] == 0:
        raise ValueError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")


def _column_names(labels: list[Any]) -> tuple[str, ...] | None:
    """As in scikit-learn, labels count as names only if they are all strings."""
    others = [label for label in labels if not isinstance(label, str)]
    if len(others) == len(labels):
        return None
    if others:
        raise TypeError(
            "Feature names are only supported if all input features have string names, but X "
            f"also has a column named {others[0]!r}. Use X.columns = X.columns.astype(str)."
        )
    if len(set(labels)) < len(labels):
        name, count = Counter(labels).most_common(1)[0]
        raise ValueError(f"X has {count} columns named {name!r}. Rename them, or keep only one.")
    return tuple(map(str, labels))
