"""The one thing that a model asks of rows elsewhere: a sum over their batches."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol, Self, TypeVar

# Results are added in pairs up to groups of this many. One that grows, as the rows of wide data
# do, is then copied seldom, and at most seven are held at once.
_LARGEST_GROUP = 32


class Batch(NamedTuple):
    """Some rows, as the user gave them."""

    X: Any
    y: Any
    sample_weight: Any = None
    offset: Any = None

    @property
    def n_rows(self) -> int | None:
        """None unless X and y agree on it; their readers will then say what is wrong."""
        n_rows = _length(self.X)
        return n_rows if n_rows == _length(self.y) else None


class Addable(Protocol):
    def __add__(self, later: Self, /) -> Self: ...


Total = TypeVar("Total", bound=Addable)


class Source(Protocol):
    def reduce(self, step: Callable[[Batch], Total]) -> Total:
        """One pass: the sum of ``step`` over the batches that have rows, kept in their order.

        ``step`` and its results may travel to other processes, so they must pickle.
        """


def add_up(results: Iterable[Total | None]) -> Total | None:
    """The sum of the results that are not None, in their order."""
    groups: list[tuple[int, Total]] = []
    for result in results:
        if result is None:
            continue
        size = 1
        while groups and groups[-1][0] == size:
            size, result = min(2 * size, _LARGEST_GROUP), groups.pop()[1] + result
        groups.append((size, result))
    total = None
    for _, earlier in reversed(groups):
        total = earlier if total is None else earlier + total
    return total


def some_rows(total: Total | None) -> Total:
    if total is None:
        raise ValueError("There are 0 sample(s): no batch or partition has any rows.")
    return total


@contextmanager
def located(kind: str, index: int) -> Iterator[None]:
    """Says which batch or partition an error came from."""
    try:
        yield
    except (ValueError, TypeError) as error:
        error.add_note(f"This is in {kind} {index} (counting from 0); rows are counted within it.")
        raise


def _length(values: Any) -> int | None:
    shape = getattr(values, "shape", None)
    if shape is None:
        return len(values) if isinstance(values, Sized) else None
    return shape[0] if len(shape) else None
