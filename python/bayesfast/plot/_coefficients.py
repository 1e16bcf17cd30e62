"""Pictures with a row for each coefficient."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _arguments as check
from .._posterior import PrunedPosterior
from ._canvas import GUIDE, Axes, add_legend, label_rows, open_axes, percent
from ._model import Parameters, open_model, open_parameters


def coefficients(
    model: object,
    *,
    names: Sequence[str | int] | None = None,
    level: float = 0.95,
    top: int = 30,
    ax: Axes | None = None,
) -> Axes:
    """A forest plot: each coefficient's mean, with a thick 50% interval and a thin wider one.

    Parameters
    ----------
    model : fitted estimator, pipeline or posterior, or a dict of them by label
        The models of a dict are drawn side by side, matched by their parameters' names.
    names : sequence of str or int, optional
        The parameters to draw, in order, by name or by position in the first model. By default,
        all but the intercepts.
    level : float, default 0.95
        The probability in the thin interval.
    top : int, default 30
        Without ``names``, the most rows. Those with means the most sds from zero are kept.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    check.tail(level)
    fits, top = open_parameters(model), check.count(top, "top")
    if names is None:
        strengths = _strengths(list(fits.values()))
        strongest = set(sorted(strengths, key=lambda name: -strengths[name])[:top])
        rows = _levels_together([name for name in strengths if name in strongest])
        note = f"\nthe {top} of {len(strengths):,} that lie the most sds from zero"
        note *= len(strengths) > top
    else:
        rows, note = _chosen(list(fits.values()), names), ""
    ax = open_axes(ax, height=1.1 + len(rows) * (0.16 + 0.1 * len(fits)))
    ax.axvline(0, **GUIDE)
    entries, pruned = [], []
    for index, (label, fit) in enumerate(fits.items()):
        shift = 0.7 * (index - (len(fits) - 1) / 2) / len(fits)
        kept, *crosses = _draw_forest(ax, fit, rows, level, shift, f"C{index}")
        entries += [(kept, label)] * bool(label)
        pruned += [(handle, f"{label}, pruned" if label else "pruned") for handle in crosses]
    label_rows(ax, rows)
    ax.set_xlabel(f"posterior mean, with 50% and {percent(level)} intervals{note}")
    if entries or pruned:
        add_legend(ax, entries + pruned)
    return ax


def inclusion(model: object, *, top: int = 30, ax: Axes | None = None) -> Axes:
    """The posterior probability that each column is in the model, highest first.

    Parameters
    ----------
    model : fitted SpikeSlabRegression, or a pipeline that ends in one
    top : int, default 30
        The most rows.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    opened, top = open_model(model), check.count(top, "top")
    if not hasattr(opened.estimator, "inclusion_probability_"):
        raise TypeError(
            f"{opened.name} has no inclusion probabilities. Fit a SpikeSlabRegression, "
            "or use plot.coefficients."
        )
    shares = opened.estimator.inclusion_probability_
    names = opened.parameter_names()[-len(shares) :]
    order = np.argsort(-shares, kind="stable")[:top]
    ax = open_axes(ax, height=1.1 + 0.26 * len(order))
    colours = ["C0" if share > 0.5 else "0.7" for share in shares[order]]
    bars = ax.barh(range(len(order)), shares[order], height=0.68, color=colours, zorder=2)
    ax.bar_label(bars, fmt="%.2f", padding=3, fontsize="small")
    ax.axvline(0.5, linestyle="--", **GUIDE)
    label_rows(ax, (names[j] for j in order))
    note = f"\nthe highest {top} of {len(shares):,}" * (len(shares) > top)
    ax.set(xlim=(0, 1.09), xlabel=f"posterior probability of inclusion{note}")
    return ax


def _strengths(fits: list[Parameters]) -> dict[str, float]:
    """For each slope of any model, in order, the most sds that it lies from zero."""
    strengths: dict[str, float] = {}
    for fit in fits:
        posterior = fit.posterior
        # A Student-t may have no sd, but it has a scale.
        spread = getattr(posterior, "scale", posterior.std)
        sizes = np.abs(posterior.mean) / np.where(spread > 0, spread, np.inf)
        for j in fit.slopes():
            strengths[fit.names[j]] = max(strengths.get(fit.names[j], 0.0), sizes[j])
    return strengths


def _levels_together(names: list[str]) -> list[str]:
    """A later model may have a level that the first one dropped."""
    columns: dict[str, list[str]] = {}
    for name in names:
        columns.setdefault(name.partition("[")[0], []).append(name)
    return [name for levels in columns.values() for name in levels]


def _chosen(fits: list[Parameters], keys: Sequence[str | int]) -> list[str]:
    if isinstance(keys, str) or len(keys) == 0:
        raise ValueError(f"names must be a list of one parameter or more, not {keys!r}.")
    owners = (next((fit for fit in fits if key in fit.names), fits[0]) for key in keys)
    return [fit.names[fit.position(key)] for fit, key in zip(owners, keys, strict=True)]


def _draw_forest(
    ax: Axes, fit: Parameters, rows: list[str], level: float, shift: float, colour: str
) -> list[object]:
    """Returns the markers of the means, and those of the coefficients fixed at zero, if any."""
    position = {name: j for j, name in enumerate(fit.names)}
    heights = np.flatnonzero([name in position for name in rows]) + shift
    shown = [position[name] for name in rows if name in position]
    for each, width in [(level, 1.2), (0.5, 3.5)]:
        ax.hlines(heights, *fit.posterior.interval(each)[shown].T, color=colour, linewidth=width)
    means = fit.posterior.mean[shown]
    pruned = (fit.posterior.std[shown] == 0) & isinstance(fit.posterior, PrunedPosterior)
    style: dict[str, Any] = {"color": colour, "markersize": 5}
    markers = ax.plot(means[~pruned], heights[~pruned], "o", markerfacecolor="white", **style)
    if pruned.any():
        markers += ax.plot(means[pruned], heights[pruned], "x", **style)
    return list(markers)
