"""Run a function in a fresh process.

BLAS and OpenMP threads spin after a call and take the cores from whoever runs next, and an
allocator keeps freed pages that would hide the next contender's memory.
"""

import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar
from unittest.mock import patch

Result = TypeVar("Result")

# These pin OpenBLAS to an older kernel than the processor's, which would handicap the peers.
BLAS_OVERRIDES = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


@dataclass(frozen=True)
class Conditions:
    """What every contender is held to."""

    environment: dict[str, str] = field(default_factory=dict)
    one_core: bool = False


UNHINDERED = Conditions()


def isolated(
    function: Callable[..., Result], *arguments: Any, conditions: Conditions = UNHINDERED
) -> Result:
    for name in BLAS_OVERRIDES:
        os.environ.pop(name, None)
    context, start = multiprocessing.get_context("spawn"), _pin if conditions.one_core else None
    with (
        patch.dict(os.environ, conditions.environment),
        ProcessPoolExecutor(1, context, start) as pool,
    ):
        return pool.submit(function, *arguments).result()


def _pin() -> None:
    """For libraries that no variable holds to one thread."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
