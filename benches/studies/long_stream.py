"""Whether rounding builds up over ten million updates of one row each."""

import numpy as np

import bayesfast as bf
from benches.data import regression
from benches.markdown import duration, verdict
from benches.timing import timed

TITLE = "Ten million single-row updates against the batch fit"
ROWS, COLUMNS = 10_000_000, 5
MOST_ERROR = 1e-8


def table() -> list[list[str]]:
    data = regression(ROWS, COLUMNS)
    X, y = data.X, data.y
    X[:, 0] = 1.7e9 + 1e3 * X[:, 0]  # a timestamp, whose spread is small beside its size
    model = bf.BayesianLinearRegression()

    def stream() -> None:
        for row in range(ROWS):
            model.partial_fit(X[row : row + 1], y[row : row + 1])

    seconds = timed(stream)[0]
    actual, expected = model.posterior_, bf.BayesianLinearRegression().fit(X, y).posterior_
    errors = [np.abs(actual.mean / expected.mean - 1), np.abs(actual.std / expected.std - 1)]
    judged = [
        f"{error:.0e} ({verdict(f'under {MOST_ERROR:g}', error < MOST_ERROR)})"
        for error in np.max(errors, axis=1)
    ]
    header = ["Data", "An update", "Relative error of the means", "Of the sds"]
    return [header, [f"{ROWS:,}×{COLUMNS}", duration(seconds / ROWS), *judged]]
