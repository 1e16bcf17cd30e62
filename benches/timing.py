"""Best-of-several wall-clock timing."""

from collections.abc import Callable
from time import perf_counter
from typing import Any

BUDGET_SECONDS = 1.0
LEAST_RUNS = 3


def timed(run: Callable[[], Any]) -> tuple[float, Any]:
    start = perf_counter()
    result = run()
    return perf_counter() - start, result


def best_time(run: Callable[[], Any]) -> float:
    times: list[float] = []
    deadline = perf_counter() + BUDGET_SECONDS
    while len(times) < LEAST_RUNS or perf_counter() < deadline:
        times.append(timed(run)[0])
    return min(times)
