"""Batches that arrive one after another in this process."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from .._progress import Report, progress_bar
from .source import Batch, Source, Total, add_up, located, some_rows

_FORMS = "(X, y), (X, y, sample_weight) or (X, y, sample_weight, offset)"


@contextmanager
def open_batches(
    batches: object, estimator: object, progress: bool | None, many_passes: bool = False
) -> Iterator[Source]:
    """The batches as a source, with a progress bar for as long as it is open."""
    if many_passes and isinstance(batches, Iterator):
        raise ValueError(
            f"{type(estimator).__name__} makes several passes over the batches, but an iterator "
            "can be read only once. Pass a list, or a function that returns a fresh iterator: "
            "fit_batches(read) and not fit_batches(read())."
        )
    wanted = getattr(estimator, "progress", None) if progress is None else progress
    with progress_bar(wanted, "rows") as report:
        yield _Stream(batches, report)


class _Stream:
    def __init__(self, batches: object, report: Report | None) -> None:
        self._batches, self._report = batches, report
        self._passes = 0
        self._n_rows: int | None = None

    def reduce(self, step: Callable[[Batch], Total]) -> Total:
        self._passes += 1
        return some_rows(add_up(self._results(step)))

    def _results(self, step: Callable[[Batch], Total]) -> Iterator[Total]:
        done = 0
        for index, item in enumerate(self._start()):
            with located("batch", index):
                batch = _as_batch(item)
                n_rows = batch.n_rows
                if n_rows == 0:
                    continue
                result = step(batch)
            yield result
            done += n_rows or 0
            if self._report:
                self._report(f"pass {self._passes}", done, self._n_rows)
        if self._n_rows not in (None, done):
            raise ValueError(
                f"The batches had {self._n_rows} rows in the first pass, but {done} in pass "
                f"{self._passes}. Every pass must start afresh and give the same rows."
            )
        self._n_rows = done

    def _start(self) -> Iterator[object]:
        batches = self._batches
        if callable(batches) and not isinstance(batches, Iterable):
            batches = batches()
        try:
            return iter(batches)  # type: ignore[call-overload,no-any-return]
        except TypeError as error:
            raise TypeError(
                f"batches must be an iterable of {_FORMS}, or a function that returns one; got "
                f"{type(batches).__name__}."
            ) from error


def _as_batch(item: object) -> Batch:
    if not isinstance(item, tuple | list):
        raise TypeError(f"Each batch must be a tuple {_FORMS}, not {type(item).__name__}.")
    if not 2 <= len(item) <= 4:
        raise ValueError(f"Each batch must be {_FORMS}, but one has {len(item)} item(s).")
    return Batch(*item)
