"""What this machine can do, measured on the spot with all of its cores."""

import os
import platform
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info

from benches.case import Work
from benches.timing import best_time

PACKAGES = (
    *("bayesfast", "numpy", "scipy", "scikit-learn", "scikit-learn-intelex", "glum", "river"),
    *("bayesianbandits", "nutpie", "numba", "numpyro", "jax", "pandas", "polars"),
    *("statsmodels", "fastrvm", "pyarrow", "dask"),
)


@dataclass(frozen=True)
class Hardware:
    bytes_per_second: float
    fmas_per_second: float
    blas: str
    instruction_set: str

    def limit(self, work: Work) -> float:
        """The seconds that the slower of reading and multiplying must take."""
        return max(work.bytes_read / self.bytes_per_second, work.fmas / self.fmas_per_second)

    def describe(self) -> str:
        versions = ", ".join(f"{name} {_version(name)}" for name in PACKAGES)
        return (
            f"- {_processor()}, {os.cpu_count()} cores, {platform.system()}; "
            f"bayesfast uses {self.instruction_set}\n"
            f"- Measured: {self.bytes_per_second / 1e9:.0f} GB/s read, "
            f"{self.fmas_per_second / 1e9:.0f} billion float64 FMA/s\n"
            f"- BLAS: {self.blas}\n"
            f"- Python {platform.python_version()}, {versions}"
        )


def probe() -> Hardware:
    from bayesfast import _core

    blas = "; ".join(
        f"{pool['internal_api']} {pool['version']}, {pool.get('architecture', 'default')} kernel, "
        f"{pool['num_threads']} threads"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    )
    return Hardware(_bandwidth(), _fma_rate(), blas or "unknown", _core.instruction_set())


def _bandwidth() -> float:
    matrix = np.ones((50_000, 1_000))  # far larger than any cache
    flat, vector = matrix.ravel(), np.ones(1_000)
    return matrix.nbytes / min(best_time(lambda: flat @ flat), best_time(lambda: matrix @ vector))


def _fma_rate() -> float:
    size = 1_536
    left, right, product = np.ones((3, size, size))
    return size**3 / best_time(lambda: np.matmul(left, right, out=product))


def _processor() -> str:
    try:
        return Path("/proc/cpuinfo").read_text().split("model name\t: ")[1].splitlines()[0]
    except (OSError, IndexError):
        return platform.processor() or platform.machine()


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "absent"
