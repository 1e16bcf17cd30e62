"""The benchmarks page, whose sections are replaced one at a time as they are measured."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"


def store(title: str, body: str, titles: list[str]) -> None:
    """`titles` are those of all sections, in order. The text above the first is written by hand."""
    opening, *parts = re.split(r"^## (.*)\n", PAGE.read_text(encoding="utf-8"), flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2], strict=True)) | {title: body}
    kept = [f"## {each}\n\n{sections[each].strip()}" for each in titles if each in sections]
    PAGE.write_text("\n\n".join([opening.strip(), *kept]) + "\n", encoding="utf-8")
