"""A progress bar for work that the core reports on in stages."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any, TypeAlias

from ._arguments import flag

Report: TypeAlias = Callable[[str, int, int | None], None]

QUIET_SECONDS = 2.0


@contextmanager
def progress_bar(progress: bool | None, unit: str = "steps") -> Iterator[Report | None]:
    """True shows a bar, False none, and None one after two seconds in a terminal or notebook."""
    if progress is not None and not flag(progress, "progress"):
        yield None
        return
    shown_from = monotonic() + (0 if progress else QUIET_SECONDS)
    bar: Any = None

    def report(stage: str, done: int, total: int | None) -> None:
        nonlocal bar
        if monotonic() < shown_from:
            return
        if bar is None:
            bar = _open_bar(unit, forced=bool(progress))
        if not bar.disable and (bar.desc != stage or done < bar.n):
            bar.desc, bar.total = stage, total
            bar.reset()
            bar.initial = bar.last_print_n = bar.n = done  # or the rate would count these steps
        bar.update(done - bar.n)

    try:
        yield report
    finally:
        if bar is not None:
            bar.close()


def _open_bar(unit: str, forced: bool) -> Any:
    from tqdm.auto import tqdm  # slow to import, and most fits never need it

    return tqdm(unit=f" {unit}", unit_scale=True, disable=False if forced else None)
