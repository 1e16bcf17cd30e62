"""Axes, and users' text on them."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from .._extras import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes
else:
    Axes = Any

__all__ = ["GUIDE", "Axes", "Entry", "add_legend", "label_rows", "literal", "open_axes", "percent"]

Entry: TypeAlias = tuple[Any, str]

GUIDE: dict[str, Any] = {"color": "0.55", "linewidth": 0.8, "zorder": 1}
LEGEND: dict[str, Any] = {
    "fontsize": "small",
    "framealpha": 0.85,
    "edgecolor": "none",
    "loc": "best",
}


def open_axes(ax: Axes | None, height: float = 4.2) -> Axes:
    """The given axes, or those of a new figure."""
    if ax is None:
        pyplot = require("matplotlib.pyplot", "plot")
        new: Axes = pyplot.subplots(figsize=(6.4, height), layout="constrained")[1]
        new.spines[["top", "right"]].set_visible(False)
        return new
    if not isinstance(ax, require("matplotlib.axes", "plot").Axes):
        raise TypeError(f"ax must be one matplotlib Axes, not {type(ax).__name__}.")
    return cast("Axes", ax)


def literal(text: object) -> str:
    """The text in the form that matplotlib shows as it is, and never as mathematics."""
    return str(text).replace("$", r"\$")


def percent(level: float) -> str:
    return f"{100 * level:g}%"


def add_legend(ax: Axes, entries: Sequence[Entry], **style: Any) -> None:
    # The labels are set afterwards, since matplotlib drops those that begin with an underscore.
    handles = [handle for handle, _ in entries]
    legend = ax.legend(handles, ["-"] * len(handles), **(LEGEND | style))
    for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
        text.set_text(literal(label))


def label_rows(ax: Axes, names: Iterable[str]) -> None:
    """Row i lies at y = i, with the first at the top."""
    labels = list(map(literal, names))
    ax.set_yticks(range(len(labels)), labels)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
