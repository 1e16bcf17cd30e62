"""Run a function in a fresh process.

BLAS and OpenMP threads spin after a call and take the cores from whoever runs next, and an
allocator keeps freed pages that would hide the next contender's memory.
"""

import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")

# These pin OpenBLAS to an older kernel than the processor's, which would handicap the peers.
BLAS_OVERRIDES = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


def isolated(function: Callable[..., Result], *arguments: Any) -> Result:
    for name in BLAS_OVERRIDES:
        os.environ.pop(name, None)
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
