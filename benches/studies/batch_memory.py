"""The peak memory of the whole process, interpreter and imports included, as the rows grow."""

from collections.abc import Iterator

import numpy as np

import bayesfast as bf
from benches import memory
from benches.case import Array
from benches.markdown import duration, verdict
from benches.timing import timed

TITLE = "Peak memory of a linear fit by batches"
ROWS, COLUMNS, BATCH = (2_000_000, 20_000_000, 200_000_000), 20, 100_000
MOST_MEGABYTES = 500
EFFECTS = np.linspace(-1, 1, COLUMNS)


def table() -> list[list[str]]:
    lines = [["Data", "Time, with making the rows", "Peak memory", "Worst coefficient"]]
    for rows in ROWS:
        model, measured = bf.BayesianLinearRegression(), memory.reset_peak() is not None
        seconds = timed(lambda: model.fit_batches(_batches(rows)))[0]  # noqa: B023
        peak = "not measured on this system"
        if measured:
            size = memory.peak() / 1e6
            peak = f"{size:.0f} MB ({verdict(f'under {MOST_MEGABYTES}', size < MOST_MEGABYTES)})"
        error = np.abs((model.coef_ - EFFECTS) / model.posterior_.std[1:]).max()
        lines.append([f"{rows:,}×{COLUMNS}", duration(seconds), peak, f"{error:.1f} sd from true"])
    return lines


def _batches(rows: int) -> Iterator[tuple[Array, Array]]:
    rng = np.random.default_rng(0)
    for _ in range(rows // BATCH):
        X = rng.random((BATCH, COLUMNS))
        yield X, np.einsum("ij,j->i", X, EFFECTS) + rng.standard_normal(BATCH)
