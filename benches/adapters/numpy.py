"""What one would write by hand in NumPy."""

import numpy as np

from benches.case import Answer, Array, Data, Trial


def gram(data: Data) -> Trial:
    """Only the cross-products are timed: no centring, no checks, no solve."""
    X, y = data.X, data.y

    def solve(products: tuple[Array, Array, float]) -> Answer:
        mean, rows = X.mean(axis=0), len(y)
        centred = products[0] - rows * np.outer(mean, mean)
        slopes = np.linalg.solve(centred, products[1] - y.sum() * mean)
        return Answer(np.append(y.mean() - mean @ slopes, slopes))

    return Trial(lambda: (X.T @ X, X.T @ y, y @ y), solve)


def random_walk(data: Data, steps: int) -> Trial:
    """Too short a chain to give an answer; it only prices a step."""
    X, y = data.X, data.y
    step_size = 2.38 * np.sqrt(4 / X.size)

    def log_density(coefficients: Array) -> float:
        scores = X @ coefficients
        return y @ scores - np.logaddexp(0.0, scores).sum() - coefficients @ coefficients / 2

    def run() -> Array:
        rng = np.random.default_rng(0)
        moves = step_size * rng.standard_normal((steps, X.shape[1]))
        state = np.zeros(X.shape[1])
        current = log_density(state)
        for move, threshold in zip(moves, np.log(rng.random(steps)), strict=True):
            proposed = log_density(state + move)
            if threshold < proposed - current:
                state, current = state + move, proposed
        return state

    return Trial(run, units=steps)
