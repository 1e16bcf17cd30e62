"""The regions of highest density of two parameters.

For a Gaussian, the ellipse that holds probability p has r² = −2 log(1 − p) in whitened units; for a
Student-t, r² = ν((1 − p)^(−2/ν) − 1). For draws, a kernel density estimate is cut at the height
that a share p of them exceed.
"""

from collections.abc import Sequence

import numpy as np

from .. import _arguments as check
from .._arguments import Floats, RandomState
from .._posterior import GaussianPosterior, NormalGammaPosterior, Posterior, SampledPosterior
from ._canvas import Axes, add_legend, literal, open_axes, percent
from ._model import Parameters, open_parameters

MOST_KERNELS = 4000
GRID_SIDE = 70


def joint(
    model: object,
    first: str | int | None = None,
    second: str | int | None = None,
    *,
    levels: Sequence[float] = (0.5, 0.8, 0.95),
    draws: int = 500,
    random_state: RandomState = 0,
    ax: Axes | None = None,
) -> Axes:
    """The joint posterior of two parameters: contours, with draws.

    Draws that are often exactly zero, as spike and slab gives, have no density and get no contours.

    Parameters
    ----------
    model : fitted estimator, pipeline or posterior, or a dict of them by label
    first, second : str or int, optional
        The parameters, by name or by position in the posterior. They may be left out if there are
        only two, with or without the intercept.
    levels : sequence of float, default (0.5, 0.8, 0.95)
        The probability inside each contour.
    draws : int, default 500
        How many draws to show.
    random_state : int, Generator or None, default 0
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    fits, rng = open_parameters(model), check.generator(random_state)
    size, shares = check.count(draws, "draws", least=0), _check_levels(levels)
    leader = next(iter(fits.values()))
    keys = _only_pair(leader) if first is None and second is None else [first, second]
    pairs = {label: _pair(fit, keys) for label, fit in fits.items()}
    ax = open_axes(ax, height=4.8)
    entries, has_contours = [], False
    for index, (label, pair) in enumerate(pairs.items()):
        colour = f"C{index}"
        across, up = pair.sample(size, rng).T
        ax.scatter(across, up, s=7, color=colour, alpha=0.3, linewidths=0)
        has_contours |= _draw_contours(ax, pair, shares, colour, rng)
        entries += [(ax.plot(*pair.mean, "o", color=colour, markeredgecolor="white")[0], label)]
    ax.set_xlabel(literal(leader.names[leader.position(keys[0])]))
    ax.set_ylabel(literal(leader.names[leader.position(keys[1])]))
    title = f"contours hold {', '.join(map(percent, shares))}" if has_contours else None
    labelled = [(handle, label or "mean") for handle, label in entries]
    add_legend(ax, labelled, title=title, title_fontsize="small", alignment="left")
    return ax


def _check_levels(levels: Sequence[float]) -> list[float]:
    each = np.ravel(levels).tolist()
    if not each:
        raise ValueError("levels must hold at least one probability.")
    for level in each:
        check.tail(level)
    return sorted(set(each))


def _only_pair(fit: Parameters) -> Sequence[object]:
    names = fit.names if len(fit.names) == 2 else [fit.names[j] for j in fit.slopes()]
    if len(names) != 2:
        raise ValueError(f"There are {len(fit.names)} parameters: name two, as first and second.")
    return names


def _pair(fit: Parameters, keys: Sequence[object]) -> Posterior:
    positions = [fit.position(key) for key in keys]
    if positions[0] == positions[1]:
        raise ValueError(f"first and second are both {fit.names[positions[0]]!r}.")
    for j in positions:
        if isinstance(fit.posterior, GaussianPosterior) and fit.posterior.std[j] == 0:
            raise ValueError(f"{fit.names[j]!r} was pruned, so it has no density to draw.")
    weights = np.zeros((2, len(fit.names)))
    weights[[0, 1], positions] = 1
    return fit.posterior.contrast(weights)


def _draw_contours(
    ax: Axes, pair: Posterior, shares: list[float], colour: str, rng: np.random.Generator
) -> bool:
    """Whether there is a density to draw."""
    if isinstance(pair, GaussianPosterior):
        for share in shares:
            ax.plot(*_ellipse(pair, share), color=colour, linewidth=1.3)
        return True
    assert isinstance(pair, SampledPosterior)
    points = pair.sample(min(len(pair._pooled), MOST_KERNELS), rng).T
    if np.mean(points == 0, axis=1).max() > 0.01 or np.unique(points, axis=1).shape[1] < 20:
        return False
    from scipy.stats import gaussian_kde  # slow to import

    density = gaussian_kde(points)
    low, high = np.quantile(points, [(1 - shares[-1]) / 20, 1 - (1 - shares[-1]) / 20], axis=1)
    across, up = np.linspace(low - (high - low) / 8, high + (high - low) / 8, GRID_SIDE).T
    heights = density(np.reshape(np.meshgrid(across, up), (2, -1))).reshape(GRID_SIDE, GRID_SIDE)
    cuts = np.unique(np.quantile(density(points), 1 - np.array(shares)))
    contours = ax.contour(across, up, heights, cuts, colors=colour, linewidths=1.3)
    contours.sticky_edges.x[:] = contours.sticky_edges.y[:] = []
    return True


def _ellipse(pair: GaussianPosterior, share: float) -> Floats:
    square = -2 * np.log1p(-share)
    if isinstance(pair, NormalGammaPosterior):
        square = pair.df * np.expm1(square / pair.df)
    # In terms of the correlation, which stays exact however unlike the two scales are.
    scales, angles = pair._scale, np.linspace(0, 2 * np.pi, 200)
    correlation = pair._gaussian.covariance()[0, 1] / scales[0] / scales[1]
    unit = np.cos([angles, angles - np.arccos(np.clip(correlation, -1, 1))])
    outline: Floats = pair.mean[:, None] + np.sqrt(square) * scales[:, None] * unit
    return outline
