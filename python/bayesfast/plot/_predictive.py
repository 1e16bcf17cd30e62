"""Predictions along one column."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import is_classifier

from .. import _arguments as check
from .._arguments import Floats, RandomState
from ._canvas import Axes, Entry, add_legend, literal, open_axes, percent
from ._model import open_model
from ._surface import Surface, read_classes
from ._table import Table, read_targets

GRID_POINTS = 200

Drawing: TypeAlias = Callable[[Axes, Floats], list[Entry]]


def predictive(
    model: object,
    X: object,
    y: object = None,
    *,
    column: str | int | None = None,
    at: Mapping[Any, object] | None = None,
    span: tuple[float, float] | None = None,
    level: float = 0.95,
    curves: int = 12,
    offset: float | None = None,
    random_state: RandomState = 0,
    ax: Axes | None = None,
) -> Axes:
    """The prediction along one column: its mean, bands, curves from the posterior, and the data.

    A regressor gets a band for the mean and one for a new observation. A classifier gets the
    probability of the second of two classes, or else that of each class, with its band.

    Parameters
    ----------
    model : fitted estimator or pipeline
    X : array, data frame or sparse matrix of shape (n, d)
        Rows as the model takes them, so before any step of a pipeline.
    y : array-like of shape (n,), optional
        If given, the data are drawn too: at most 3,000 rows, picked at random.
    column : str or int, optional
        The column along the axis. It may be left out if X has only one.
    at : dict, optional
        Values for other columns. The rest are held at their median or commonest value.
    span : (low, high), optional
        The range of the axis. By default, that of the column.
    level : float, default 0.95
        The probability in each band.
    curves : int, default 12
        How many curves to draw from the posterior. There are none for more than two classes.
    offset : float, optional
        For a classifier that was fitted with an offset, its value along the curve.
    random_state : int, Generator or None, default 0
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    opened, table, rng = open_model(model), Table(X), check.generator(random_state)
    check.tail(level)
    curves = check.count(curves, "curves", least=0)
    if column is None and len(table.names) > 1:
        raise ValueError(f"X has {len(table.names)} columns. Choose the axis with column=.")
    position = 0 if column is None else table.position(column)
    places = table.numbers(position)
    along = np.linspace(*(table.span(position, 0) if span is None else _span(span)), GRID_POINTS)
    surface = Surface(opened, table.grid({position: along}, at), offset)
    scatter: Callable[[Axes, Floats, Any], object]
    if is_classifier(opened.estimator):
        classes = opened.estimator.classes_
        heights = None if y is None else read_classes(y, table, opened)
        y_label = f"probability of {classes[1]}" if len(classes) == 2 else "probability"
        draw, scatter = _classes(surface, level, curves, rng), partial(_rugs, len(classes))
    else:
        heights = None if y is None else read_targets(y, table).astype(np.float64)
        name = getattr(y, "name", None)
        y_label = name if isinstance(name, str) and name else "y"
        draw, scatter = _regression(surface, level, curves, rng), _points
    ax = open_axes(ax)
    entries = draw(ax, along)
    if heights is not None:
        shown, label = table.shown(rng)
        entries += [(scatter(ax, places[shown], heights[shown]), label)]
    if span is not None:
        ax.set_xlim(along[0], along[-1])
    held = ", with other columns held still" * (len(table.names) > 1)
    ax.set(xlabel=literal(table.names[position]) + held, ylabel=literal(y_label))
    add_legend(ax, entries)
    return ax


def _span(span: tuple[float, float]) -> tuple[float, float]:
    if np.shape(span) != (2,) or check.number(span[0], "span") >= check.number(span[1], "span"):
        raise ValueError(f"span must be (low, high), not {span!r}.")
    return span


def _regression(surface: Surface, level: float, size: int, rng: np.random.Generator) -> Drawing:
    """The numbers are worked out first, so that a failure leaves no empty figure behind."""
    model, rows = surface.estimator, surface.rows
    mean, curves = model.predict(rows), surface.curves(size, rng) if size else None
    outer, inner = (model.predict_interval(rows, level, kind) for kind in ("observation", "mean"))

    def draw(ax: Axes, along: Floats) -> list[Entry]:
        return [
            (ax.plot(along, mean, color="C0", linewidth=2, zorder=4)[0], "mean"),
            (_band(ax, along, inner, "C0", 0.28), f"{percent(level)} for the mean"),
            (_band(ax, along, outer, "C0", 0.12), f"{percent(level)} for a new row"),
            *_curves(ax, along, curves),
        ]

    return draw


def _classes(surface: Surface, level: float, size: int, rng: np.random.Generator) -> Drawing:
    means, labels = surface.probabilities(), surface.estimator.classes_
    is_binary = len(labels) == 2
    bands = surface.probability_bands(level, rng) if surface.has_bands else None
    curves = surface.curves(size, rng) if size and is_binary and surface.has_posterior else None

    def draw(ax: Axes, along: Floats) -> list[Entry]:
        lines, shades = [], []
        for index, code in enumerate([1] if is_binary else range(len(labels))):
            line = ax.plot(along, means[:, code], color=f"C{index}", linewidth=2, zorder=4)[0]
            lines += [(line, "mean" if is_binary else str(labels[code]))]
            if bands is not None:
                shade = _band(ax, along, bands[:, code], f"C{index}", 0.22)
                shades += [(shade, f"{percent(level)} interval")]
        ax.set_yticks(np.linspace(0, 1, 5))
        return lines + shades[:1] + _curves(ax, along, curves)

    return draw


def _band(ax: Axes, along: Floats, ends: Floats, colour: str, alpha: float) -> object:
    return ax.fill_between(along, ends[:, 0], ends[:, 1], color=colour, alpha=alpha, linewidth=0)


def _curves(ax: Axes, along: Floats, curves: Floats | None) -> list[Entry]:
    if curves is None:
        return []
    return [(ax.plot(along, curves, color="C0", linewidth=0.6, alpha=0.5)[0], "posterior draws")]


def _points(ax: Axes, places: Floats, heights: Floats) -> object:
    size, alpha = (16, 0.8) if len(places) <= 200 else (7, 0.45)
    return ax.scatter(places, heights, s=size, color="0.2", alpha=alpha, linewidths=0, zorder=3)


def _rugs(classes: int, ax: Axes, places: Floats, codes: Floats) -> object:
    """Two classes lie at 0 and 1; more lie in rows under the curves, each in its colour."""
    heights = codes if classes == 2 else -0.04 * (1 + codes)
    colours = "0.2" if classes == 2 else [f"C{code}" for code in codes]
    return ax.scatter(places, heights, s=36, c=colours, marker="|", alpha=0.6, linewidths=0.9)
