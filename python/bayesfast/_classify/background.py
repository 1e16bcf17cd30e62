"""What a classifier's posterior remembers of its prior and its rows."""

from typing import Any

from .. import _prior_lines
from .._posterior import Posterior, Tally


def describe(
    posterior: Posterior,
    fit: dict[str, Any],
    mean: Any,
    precision: Any,
    standardize: bool,
    link: str,
) -> None:
    """``fit`` is the core's result, and the rest are the estimator's arguments."""
    weights = fit["class_weights"]
    link = link if len(weights) == 2 else "softmax"
    line = _prior_lines.classifier(mean, precision, standardize, link, fit["prior_precision"])
    total = sum(code * weight for code, weight in enumerate(weights))
    posterior._describe(line, Tally(sum(weights), total))


def carry_over(posterior: Posterior, earlier: Posterior | None) -> None:
    """A stream keeps the prior that it began with, and counts all of its rows."""
    own = posterior._background
    if earlier is None:
        posterior._remember(own._replace(intercept="sd 10 in log-odds"))
    elif (before := earlier._background.tally) and own.tally:
        tally = Tally(before.weight + own.tally.weight, before.total + own.tally.total)
        posterior._remember(earlier._background._replace(tally=tally))
