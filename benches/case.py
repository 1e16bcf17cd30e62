"""What a benchmark is made of."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benches.isolation import UNHINDERED, Conditions

Array = NDArray[np.float64]

# A peer is as accurate as it needs to be within this many posterior sds of the oracle.
EQUAL_ACCURACY = 0.01


class Unavailable(Exception):
    """A case or a contender cannot run here; the message says why."""


@dataclass(frozen=True)
class Data:
    X: Any
    y: Array

    @property
    def nbytes(self) -> int:
        if isinstance(self.X, np.ndarray):
            return self.X.nbytes
        return int(self.X.data.nbytes + self.X.indices.nbytes + self.X.indptr.nbytes)


@dataclass(frozen=True)
class Answer:
    """Posterior or predictive moments, intercept first. A point estimate has no `std`."""

    mean: Array
    std: Array | None = None
    least_ess: float | None = None

    def error(self, oracle: "Answer") -> float:
        """The largest gap in a mean or an sd, in units of the oracle's sd."""
        gap = np.abs(self.mean - oracle.mean)
        if self.std is not None:
            gap = np.maximum(gap, np.abs(self.std - oracle.std))
        return float(np.max(gap / oracle.std))


@dataclass(frozen=True)
class Trial:
    """`run` is timed; `read` turns what it returned into an answer, off the clock."""

    run: Callable[[], Any]
    read: Callable[[Any], Answer] | None = None
    units: int = 1  # rows or chain-steps in one run, where a case reports the time of one


@dataclass(frozen=True)
class Contender:
    name: str
    adapter: str  # "module.function" under benches.adapters
    options: Mapping[str, Any] = field(default_factory=dict)
    # Stopping rules, loosest first; the first that is accurate enough is timed.
    ladder: tuple[Mapping[str, float], ...] = ({},)

    @property
    def is_ours(self) -> bool:
        return self.adapter.startswith("bayesfast.") and not self.options.get("reference")


@dataclass(frozen=True)
class Work:
    """The least that one unit of a case must do, which sets its hardware limit."""

    fmas: float
    bytes_read: float = 0.0


@dataclass(frozen=True)
class Case:
    name: str
    data: Callable[[], Data]
    ours: Contender
    reference: Contender | None
    peers: tuple[Contender, ...]
    oracle: Contender | None = None  # whose answer counts as right, if not the reference's
    work: Work | None = None
    target: float | None = None  # least speed relative to the fastest peer
    per_ess: bool = False  # compare effective draws a second rather than times
    least_ess: float | None = None
    memory_share: float | None = None  # most extra memory, as a share of X
    memory_bytes: float | None = None


@dataclass(frozen=True)
class Group:
    name: str
    title: str
    cases: tuple[Case, ...]
    conditions: Conditions = UNHINDERED


@dataclass(frozen=True)
class Measurement:
    seconds: float  # of one unit
    extra_bytes: int | None
    answer: Answer | None
    stopping: Mapping[str, float] = field(default_factory=dict)
