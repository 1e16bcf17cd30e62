"""That time grows no faster than the rows, and that memory does not grow with the fits."""

import warnings
from time import perf_counter

import numpy as np

from benches import memory
from benches.markdown import duration, verdict
from benches.timing import timed
from tests.estimators import BY_NAME, KINDS, Kind

TITLE = "Ten times the rows, and a million small fits"
ROWS, COLUMNS, MOST_RATIO = 50_000, 10, 12
LEAK_FITS, MOST_MEGABYTES = 1_000_000, 1
# The other kinds are slower, and take turns for this long.
MIXED_SECONDS = 3.0


def table() -> list[list[str]]:
    lines = [["Model", "Work", "Result"]]
    with warnings.catch_warnings(action="ignore"):
        lines += [_scaling(kind) for kind in KINDS if not kind.is_kernel]
        if memory.reset_peak() is not None:
            lines += [_leak_of_one(), _leak_of_all()]
    return lines


def _scaling(kind: Kind) -> list[str]:
    X, y = kind.data(10 * ROWS, COLUMNS)
    model = kind.make()

    def each_of(fits: int, rows: int) -> float:
        return timed(lambda: [model.fit(X[:rows], y[:rows]) for _ in range(fits)])[0] / fits

    # Runs of about one length, in turn, are disturbed alike.
    few, many = np.min([(each_of(10, ROWS), each_of(1, 10 * ROWS)) for _ in range(3)], axis=0)
    judged = verdict(f"at most {MOST_RATIO}", many <= MOST_RATIO * few)
    result = f"{duration(few)} to {duration(many)}, {many / few:.1f} times ({judged})"
    return [kind.name, f"{ROWS:,} to {10 * ROWS:,} rows of {COLUMNS}", result]


def _in_use() -> int:
    return memory.reset_peak() or 0


def _leak_of_one() -> list[str]:
    model, data = BY_NAME["linear"].make(), BY_NAME["linear"].data(10, 2)
    for fits in (1_000, LEAK_FITS):
        before = _in_use()
        for _ in range(fits):
            model.fit(*data)
    return ["linear", f"{LEAK_FITS:,} fits", _judge_growth(before)]


def _leak_of_all() -> list[str]:
    cases = [(kind.make(), *kind.data(30, 2)) for kind in KINDS]
    for seconds in (MIXED_SECONDS / 4, MIXED_SECONDS):
        before, end, fits = _in_use(), perf_counter() + seconds, 0
        while perf_counter() < end:
            for model, X, y in cases:
                model.fit(X, y).sample_y(X)
            fits += len(cases)
    return ["every kind", f"{fits:,} fits and predictions", _judge_growth(before)]


def _judge_growth(before: int) -> str:
    growth = (_in_use() - before) / 1e6
    judged = verdict(f"under {MOST_MEGABYTES}", growth < MOST_MEGABYTES)
    return f"memory changed by {growth:+.2f} MB ({judged})"
