"""Handing draws to ArviZ."""

from typing import Any

import numpy as np

from .._arguments import Floats
from .._extras import require


def to_arviz(names: tuple[str, ...], draws: Floats, others: dict[str, Floats]) -> Any:
    """The names are labels and not variables, which could not be called "draw" or hold a "/"."""
    arviz = require("arviz", "arviz")
    variables = {name: np.array(values) for name, values in ({"coef": draws} | others).items()}
    labels = {"coords": {"term": _distinct(names)}, "dims": {"coef": ["term"]}}
    if arviz.__version__.startswith("0."):
        return arviz.from_dict(posterior=variables, **labels)
    return arviz.from_dict({"posterior": variables}, **labels)


def _distinct(names: tuple[str, ...]) -> list[str]:
    """A name that comes again is numbered, since ArviZ selects by label."""
    labels: dict[str, None] = {}
    originals = set(names)
    for name in names:
        label, number = name, 1
        while label in labels or (number > 1 and label in originals):
            number += 1
            label = f"{name} ({number})"
        labels[label] = None
    return list(labels)
