"""Measure one contender. This runs in the contender's own process."""

import importlib
import pickle
from dataclasses import replace
from functools import partial
from pathlib import Path

from benches import memory
from benches.case import EQUAL_ACCURACY, Answer, Contender, Measurement, Trial, Unavailable
from benches.timing import best_time, timed

# Beyond this a warm-up changes little, so the first run stands.
SLOW_SECONDS = 2.0


def measure(contender: Contender, data_file: Path, oracle: Answer | None) -> Measurement:
    module, function = contender.adapter.split(".")
    try:
        adapter = getattr(importlib.import_module(f"benches.adapters.{module}"), function)
    except ModuleNotFoundError as error:
        raise Unavailable(f"{error.name} is not installed") from error
    with data_file.open("rb") as file:
        prepare = partial(adapter, pickle.load(file), **contender.options)

    for stopping in contender.ladder:
        trial = prepare(**stopping)
        first = _first_run(trial)
        if oracle is None or first.answer is None or first.answer.error(oracle) <= EQUAL_ACCURACY:
            break

    seconds = first.seconds
    if seconds < SLOW_SECONDS:
        seconds = min(seconds, best_time(trial.run))
    return replace(first, seconds=seconds / trial.units, stopping=stopping)


def _first_run(trial: Trial) -> Measurement:
    """Memory is taken here, since later runs could reuse what this one allocated."""
    before = memory.reset_peak()
    seconds, result = timed(trial.run)
    extra = None if before is None else memory.peak() - before
    return Measurement(seconds, extra, trial.read(result) if trial.read else None)
