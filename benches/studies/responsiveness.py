"""How soon a request that is too large is refused, and how soon Ctrl-C is heard."""

import signal
import warnings
from _thread import interrupt_main
from collections.abc import Callable
from contextlib import suppress
from threading import Event, Thread
from time import perf_counter

import numpy as np

from benches.demands import LONG_CALLS, TOO_LARGE, Demand
from benches.markdown import duration, verdict

TITLE = "Refusals and Ctrl-C"
MOST_SECONDS = 1.0
WATCHED_SECONDS, BETWEEN_PRESSES = 0.5, 0.01


def table() -> list[list[str]]:
    lines = [["Wait", "Calls", "Median", "Longest", "In"]]
    for label, demands, measure in [
        ("for a refusal", TOO_LARGE, _refusal),
        ("after Ctrl-C", LONG_CALLS, _deafness),
    ]:
        waits = {name: measure(_ready(demand)) for name, demand in demands.items()}
        worst = max(waits, key=waits.__getitem__)
        judged = verdict(f"under {duration(MOST_SECONDS)}", waits[worst] < MOST_SECONDS)
        median, longest = duration(np.median(list(waits.values()))), duration(waits[worst])
        lines.append([label, str(len(waits)), median, f"{longest} ({judged})", worst])
    return lines


def _ready(demand: Demand) -> Callable[[], object]:
    with warnings.catch_warnings(action="ignore"):
        return demand.ready()[1]


def _refusal(call: Callable[[], object]) -> float:
    start = perf_counter()
    with suppress(MemoryError, ValueError):
        call()
        raise AssertionError("the request was not refused")
    return perf_counter() - start


def _deafness(call: Callable[[], object]) -> float:
    """The longest stretch in which no press is heard. Only the last one is let stop the call."""
    heard, over = [perf_counter()], Event()

    def listen(*_: object) -> None:
        heard.append(perf_counter())
        if heard[-1] - heard[0] > WATCHED_SECONDS and not over.is_set():
            over.set()
            raise KeyboardInterrupt

    def press() -> None:
        while not over.wait(BETWEEN_PRESSES):
            interrupt_main()

    earlier, presser = signal.signal(signal.SIGINT, listen), Thread(target=press)
    presser.start()
    try:
        with suppress(KeyboardInterrupt):
            call()
        heard.append(perf_counter())
    finally:
        over.set()
        presser.join()
        signal.signal(signal.SIGINT, earlier)
    return float(np.diff(heard).max())
