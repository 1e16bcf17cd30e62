"""Markdown tables and the numbers in them."""

from collections.abc import Iterable, Sequence

BLANK = "–"


def row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def header(columns: Sequence[str]) -> str:
    return row(columns) + "\n" + "|---" * len(columns) + "|"


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{number(seconds / size)} {unit}"
    return f"{number(seconds * 1e9)} ns"


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else '**missed**'}"
