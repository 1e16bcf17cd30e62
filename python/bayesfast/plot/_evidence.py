"""The log evidence as a function of one argument."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from .._arguments import Floats
from .._classify import LinkClassifier
from .._linear import BayesianLinearRegression, BayesianRidge
from ._canvas import GUIDE, Axes, add_legend, literal, open_axes
from ._model import Model, open_model

STEPS_A_DECADE = 8
FIRST_DECADES = 2
MOST_DECADES = 8


class Curve(NamedTuple):
    """``own`` is the place of the model as it was fitted, if it has one on this axis."""

    places: Floats
    heights: Floats
    label: str
    own: float | None
    is_bound: bool = False


def evidence(
    model: object,
    X: object,
    y: object,
    *,
    parameter: str | None = None,
    values: Sequence[float] | Floats | None = None,
    ax: Axes | None = None,
    **fit_arguments: object,
) -> Axes:
    """The log evidence against the prior precision, or another argument, with its maximum.

    Each point is a fit of a copy of the model, in which whatever else it learns is learned again.

    Parameters
    ----------
    model : fitted estimator or pipeline
    X, y
        The data, as for ``fit``.
    parameter : str, optional
        An argument as ``set_params`` names it, such as "gamma" or "polynomialfeatures__degree". By
        default the prior precision is scaled up and down. If that is not a single number, the axis
        shows multiples of it.
    values : sequence of numbers, optional
        The places along the axis, which ``parameter`` needs. By default, a range about the model's
        own prior that grows until it holds the maximum.
    ax : matplotlib.axes.Axes, optional
    **fit_arguments
        Passed to the estimator's ``fit``: ``sample_weight`` or ``offset``.

    Returns
    -------
    matplotlib.axes.Axes
    """
    opened = open_model(model)
    places = None if values is None else _check_values(values)
    if parameter is None:
        curve = _over_prior(opened, (opened.transform(X), y), fit_arguments, places)
    elif places is None:
        raise ValueError(f"Give the values of {parameter} to try, as values=.")
    else:
        curve = _over_argument(model, (X, y), fit_arguments, parameter, places)
    ax = open_axes(ax)
    ax.plot(curve.places, curve.heights, color="C0", marker="." if values is not None else None)
    best = int(np.argmax(curve.heights))
    peak = ax.plot(curve.places[best], curve.heights[best], "o", color="C1", zorder=3)[0]
    kind = "maximum" if 0 < best < len(curve.places) - 1 else "highest in this range"
    entries = [(peak, f"{kind}: {curve.heights[best]:,.2f} at {curve.places[best]:.3g}")]
    if curve.own is not None and curve.places[0] <= curve.own <= curve.places[-1]:
        entries += [(ax.axvline(curve.own, linestyle="--", **GUIDE), "this model")]
    if curve.places[0] > 0 and curve.places[-1] > 30 * curve.places[0]:
        ax.set_xscale("log")
    elif curve.places.dtype.kind != "f":
        ax.locator_params(axis="x", integer=True)
    y_label = "lower bound on the log evidence" if curve.is_bound else "log evidence"
    ax.set(xlabel=literal(curve.label), ylabel=y_label)
    ax.ticklabel_format(axis="y", useOffset=False)
    add_legend(ax, entries)
    return ax


def _check_values(values: object) -> Floats:
    places = np.asarray(values)
    if places.ndim != 1 or len(places) < 2 or places.dtype.kind not in "iuf":
        raise ValueError(f"values must be two numbers or more, not {values!r}.")
    return np.unique(places)


def _over_argument(
    model: Any, data: tuple[object, object], options: dict[str, object], name: str, places: Floats
) -> Curve:
    heights, bounds = [], []
    for place in places.tolist():
        copy, prefix, last = clone(model).set_params(**{name: place}), "", model
        while hasattr(last, "steps"):
            prefix, last = f"{prefix}{last.steps[-1][0]}__", last.steps[-1][1]
        fitted = open_model(copy.fit(*data, **{prefix + key: options[key] for key in options}))
        heights.append(_log_evidence(fitted.estimator))
        bounds.append(hasattr(fitted.estimator, "elbo_"))
    own = model.get_params()[name]
    own = own if isinstance(own, int | float) else None
    return Curve(places, np.array(heights), name.rpartition("__")[2], own, any(bounds))


def _over_prior(
    model: Model, data: tuple[object, object], options: dict[str, object], places: Floats | None
) -> Curve:
    name, prior, copy = _scalable_prior(model)
    own = float(prior) if np.ndim(prior) == 0 else 1.0

    @cache
    def height(place: float) -> float:
        return _log_evidence(copy.set_params(**{name: place / own * prior}).fit(*data, **options))

    if places is None:
        places = own * 10 ** _decades(lambda decade: height(own * 10**decade))
    label = name.replace("_", " ") + ", as a multiple of the model's" * (np.ndim(prior) > 0)
    heights = np.array([height(place) for place in places])
    return Curve(places, heights, label, own, hasattr(copy, "elbo_"))


def _scalable_prior(model: Model) -> tuple[str, Any, Any]:
    """The argument that sets the prior, its value in force, and an unfitted copy that takes it."""
    estimator, copy = model.estimator, clone(model.estimator)
    if isinstance(estimator, BayesianLinearRegression):
        name, prior = "prior_strength", estimator.prior_strength
    elif isinstance(estimator, BayesianRidge):
        name, prior = "prior_precision", estimator.prior_precision_
        copy.set_params(method="mackay", prior_hyperprior=None)
    elif isinstance(estimator, LinkClassifier):
        # One method throughout, or the curve would jump where "auto" changes its mind.
        name, prior = "prior_precision", estimator.prior_precision_
        copy.set_params(method="variational" if estimator.method_ == "variational" else "laplace")
    else:
        raise TypeError(
            f"{model.name} has no one prior precision to vary. If it has a log_evidence_, "
            "name another argument with parameter= and values=."
        )
    if isinstance(prior, str) or not np.any(prior):
        raise ValueError(
            f"A flat prior has no evidence. Give {model.name} a {name} above 0, "
            "or use BayesianRidge to learn one."
        )
    return name, np.asarray(prior, np.float64), copy


def _decades(height: Callable[[float], float]) -> Floats:
    """A grid about 0 that reaches well past the maximum, with that maximum itself."""
    from scipy.optimize import minimize_scalar  # slow to import

    reach, most = FIRST_DECADES * STEPS_A_DECADE, MOST_DECADES * STEPS_A_DECADE
    low, high = -reach, reach
    while True:
        grid = np.arange(low, high + 1) / STEPS_A_DECADE
        best = low + int(np.argmax([height(decade) for decade in grid]))
        wider = max(min(low, best - reach), -most), min(max(high, best + reach), most)
        if wider == (low, high):
            break
        low, high = wider
    if best in (low, high):
        return grid
    bounds = (best - 1) / STEPS_A_DECADE, (best + 1) / STEPS_A_DECADE
    found = minimize_scalar(lambda decade: -height(decade), bounds=bounds, options={"xatol": 1e-4})
    return np.union1d(grid, found.x)


def _log_evidence(estimator: Any) -> float:
    height = getattr(estimator, "log_evidence_", getattr(estimator, "elbo_", None))
    if height is None:
        raise TypeError(f"This {type(estimator).__name__} has no log_evidence_ or elbo_ to draw.")
    if np.isnan(height):
        raise ValueError("The evidence is not defined, since the prior on a coefficient is flat.")
    return float(height)
