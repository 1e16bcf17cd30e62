"""Ranking models by their leave-one-out densities on the same rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce

import numpy as np

from .._table import Table
from .result import LooResult, name_rows, total_and_error


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Table):
    """Models from best to worst. Print it, or convert it with `to_pandas` or `to_polars`.

    Attributes
    ----------
    names : tuple of str
    columns : dict of ndarray
        "elpd" and its "se"; "elpd_diff", which is that less the best model's, and its "se_diff".
    notes : tuple of str
        Any reasons to doubt the ranking.
    """

    def _cells(self, row: int) -> list[str]:
        return [f"{column[row]:.2f}" for column in self.columns.values()]


def compare(results: Mapping[str, LooResult]) -> Comparison:
    """Rank models by how well they predict rows that are left out.

    Parameters
    ----------
    results : dict
        A name for each model, and what its ``loo`` returned. All must be of the same y and
        weights, in the same order.

    Returns
    -------
    Comparison
        A difference's standard error comes from the differences row by row, so it is often far
        smaller than either model's own. A row that any model leaves unscored counts for none.
    """
    _check(results)
    skipped = reduce(np.union1d, (result.unscored for result in results.values()))
    weights = next(iter(results.values())).weights
    scores = {name: result.pointwise.copy() for name, result in results.items()}
    for pointwise in scores.values():
        pointwise[skipped] = 0
    totals = {name: total_and_error(each, weights, skipped) for name, each in scores.items()}
    ranked = sorted(results, key=lambda name: -totals[name][0])
    best = scores[ranked[0]]
    rows = [
        totals[name] + total_and_error(scores[name] - best, weights, skipped) for name in ranked
    ]
    columns = dict(zip(["elpd", "se", "elpd_diff", "se_diff"], np.transpose(rows), strict=True))
    notes = [f"{name}: {doubt}" for name in ranked for doubt in results[name]._doubts()]
    if len(skipped):
        notes.append(f"Every model's total leaves out {name_rows(skipped)}.")
    return Comparison(tuple(map(str, ranked)), columns, tuple(notes))


def _check(results: Mapping[str, LooResult]) -> None:
    if not isinstance(results, Mapping):
        raise TypeError('compare takes a dict, such as {"ridge": model.loo(X, y), ...}.')
    if not results:
        raise ValueError("compare needs at least one result.")
    first_name, first = next(iter(results.items()))
    for name, result in results.items():
        if not isinstance(result, LooResult):
            kind = type(result).__name__
            raise TypeError(f"compare takes what loo(X, y) returns, but {name!r} is a {kind}.")
        if difference := _difference(first, result):
            raise ValueError(
                f"compare needs results on the same rows, but {first_name!r} and {name!r} "
                f"{difference}."
            )


def _difference(one: LooResult, other: LooResult) -> str:
    if len(one.pointwise) != len(other.pointwise):
        return f"have {len(one.pointwise)} and {len(other.pointwise)} rows"
    if one._targets[0] != other._targets[0]:
        return "are a regressor and a classifier, whose densities and probabilities do not compare"
    if one._targets != other._targets:
        return "differ in y, in its order or in its units"
    counts, others = (1.0 if each.weights is None else each.weights for each in (one, other))
    return "" if np.all(counts == others) else "differ in sample_weight"
