"""A classifier's probabilities over two columns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from .. import _arguments as check
from .._arguments import Floats, RandomState
from .._extras import require
from ._canvas import Axes, Entry, add_legend, literal, open_axes, percent
from ._model import open_model
from ._surface import Surface, read_classes
from ._table import Table

GRID_SIDE = 100
# The share of a class's colour where that class is certain, which leaves its points visible.
TINT = 0.5


def decision(
    model: object,
    X: object,
    y: object = None,
    *,
    columns: Sequence[str | int] | None = None,
    at: Mapping[Any, object] | None = None,
    show: str = "probability",
    level: float = 0.95,
    offset: float | None = None,
    random_state: RandomState = 0,
    ax: Axes | None = None,
) -> Axes:
    """A classifier's probability over two columns, with its boundary and its uncertainty.

    Dashed lines enclose the region where the credible interval of the leading class's probability
    overlaps another's; for two classes, where it holds ½.

    Parameters
    ----------
    model : fitted classifier or pipeline
    X : array, data frame or sparse matrix of shape (n, d)
        Rows as the model takes them, so before any step of a pipeline.
    y : array-like of shape (n,), optional
        If given, the data are drawn too: at most 3,000 rows, picked at random.
    columns : pair of str or int, optional
        The columns along the axes. They may be left out if X has only two.
    at : dict, optional
        Values for other columns. The rest are held at their median or commonest value.
    show : {"probability", "uncertainty"}, default "probability"
        What the shading is. "uncertainty" is the width of the leading class's interval.
    level : float, default 0.95
        The probability in the intervals.
    offset : float, optional
        For a classifier that was fitted with an offset, its value over the surface.
    random_state : int, Generator or None, default 0
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    opened, table, rng = open_model(model), Table(X), check.generator(random_state)
    if not is_classifier(opened.estimator):
        raise TypeError(f"{opened.name} is not a classifier. Use plot.predictive.")
    check.tail(level)
    check.choice(show, "show", "probability", "uncertainty")
    first, second = _axes(table, columns)
    mesh = np.meshgrid(*(np.linspace(*table.span(j, 0.08), GRID_SIDE) for j in (first, second)))
    grid = table.grid({first: mesh[0].ravel(), second: mesh[1].ravel()}, at)
    surface, labels = Surface(opened, grid, offset), opened.estimator.classes_
    if show == "uncertainty" and not surface.has_bands:
        raise ValueError(f"{opened.name} has no intervals to show for more than two classes.")
    codes = None if y is None else read_classes(y, table, opened)
    shares = surface.probabilities().reshape(GRID_SIDE, GRID_SIDE, -1)
    bands = None
    if surface.has_bands:
        bands = surface.probability_bands(level, rng).reshape(*shares.shape, 2)

    ax = open_axes(ax, height=4.8)
    if bands is not None and show == "uncertainty":
        _shade_widths(ax, mesh, shares, bands, level)
    else:
        _shade_probabilities(ax, mesh, shares, labels)
    entries = _draw_boundaries(ax, mesh, shares, bands, level)
    shown = table.shown(rng)[0]
    points = np.column_stack([table.numbers(first), table.numbers(second)])[shown]
    for code, label in reversed(list(enumerate(labels))):
        across, up = (points[:0] if codes is None else points[codes[shown] == code]).T
        size = 22 if len(shown) <= 300 else 10
        dots = ax.scatter(across, up, s=size, color=f"C{code}", edgecolors="white", linewidths=0.5)
        entries.insert(0, (dots, str(label)))
    ax.set(xlim=mesh[0][0, [0, -1]], ylim=mesh[1][[0, -1], 0])
    held = ", with other columns held still" * (len(table.names) > 2)
    ax.set(xlabel=literal(table.names[first]) + held, ylabel=literal(table.names[second]))
    add_legend(ax, entries)
    return ax


def _axes(table: Table, columns: Sequence[str | int] | None) -> tuple[int, int]:
    if columns is None and len(table.names) == 2:
        return 0, 1
    positions = [] if columns is None or np.ndim(columns) != 1 else [*map(table.position, columns)]
    if len(positions) != 2 or positions[0] == positions[1]:
        raise ValueError(
            f"columns must name two different columns of the {len(table.names)} in X, "
            f"not {columns!r}. For one, use plot.predictive."
        )
    return positions[0], positions[1]


def _shade_probabilities(ax: Axes, mesh: Sequence[Floats], shares: Floats, labels: Any) -> None:
    """Each place has the colour of its leading class, fading to white as that lead shrinks."""
    colors = require("matplotlib.colors", "plot")
    inks = TINT * (1 - colors.to_rgba_array([f"C{code}" for code in range(len(labels))])[:, :3])
    if len(labels) > 2:
        lead = np.diff(np.sort(shares)[..., -2:])
        _show(ax, mesh, 1 - lead * inks[shares.argmax(axis=2)])
        return
    ramp = colors.LinearSegmentedColormap.from_list("", [1 - inks[0], "white", 1 - inks[1]])
    image = _show(ax, mesh, shares[..., 1], cmap=ramp, vmin=0, vmax=1)
    ax.figure.colorbar(image, ax=ax, label=literal(f"probability of {labels[1]}"))


def _shade_widths(
    ax: Axes, mesh: Sequence[Floats], shares: Floats, bands: Floats, level: float
) -> None:
    leader = shares.argmax(axis=2, keepdims=True)
    widths = np.take_along_axis(bands[..., 1] - bands[..., 0], leader, axis=2)[..., 0]
    ramp = require("matplotlib.colors", "plot").LinearSegmentedColormap.from_list
    image = _show(ax, mesh, widths, cmap=ramp("", ["white", "#8c78b8"]), vmin=0)
    ax.figure.colorbar(image, ax=ax, label=f"width of the probability's {percent(level)} interval")


def _show(ax: Axes, mesh: Sequence[Floats], values: Floats, **style: Any) -> Any:
    # Each pixel is centred on its point of the grid.
    ends = [np.array([each.min(), each.max()]) for each in mesh]
    extent = np.ravel(
        [pair + np.ptp(pair) * np.array([-0.5, 0.5]) / (GRID_SIDE - 1) for pair in ends]
    )
    style |= {"origin": "lower", "aspect": "auto", "interpolation": "bilinear"}
    return ax.imshow(values, extent=tuple(extent), **style)


def _draw_boundaries(
    ax: Axes, mesh: Sequence[Floats], shares: Floats, bands: Floats | None, level: float
) -> list[Entry]:
    entries = _draw_leads(ax, mesh, shares, shares, "solid", "boundary")
    if bands is None:
        return entries
    label = f"undecided at {percent(level)}"
    return entries + _draw_leads(ax, mesh, bands[..., 0], bands[..., 1], "dashed", label)


def _draw_leads(
    ax: Axes, mesh: Sequence[Floats], own: Floats, others: Floats, dashes: str, label: str
) -> list[Entry]:
    """Outlines where each class's ``own`` value is above those of all the ``others``."""
    entries = []
    for code in range(own.shape[2]):
        lead = own[..., code] - np.delete(others, code, axis=2).max(axis=2)
        if lead.min() < 0 < lead.max():
            lines = ax.contour(*mesh, lead, [0], colors="0.2", linewidths=1, linestyles=dashes)
            entries = [(lines.legend_elements()[0][0], label)]
    return entries
