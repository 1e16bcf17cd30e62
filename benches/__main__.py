"""Time bayesfast against its NumPy reference and its peers, and print Markdown tables."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benches import markdown, page, report
from benches.case import Group
from benches.cases import GROUPS
from benches.hardware import Hardware, probe
from benches.isolation import isolated
from benches.runner import Runner
from benches.studies import STUDIES, Study

MACHINE = "The machine"
TITLES = [MACHINE, *(group.title for group in GROUPS)]
TITLES += [study.title for study in STUDIES if not study.is_elsewhere]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benches", description=__doc__)
    parser.add_argument("filters", nargs="*", help="run what has one of these in its listed name")
    parser.add_argument("--list", action="store_true", help="print the names and stop")
    parser.add_argument("--only-ours", action="store_true", help="skip the peers and the reference")
    parser.add_argument("--page", action="store_true", help="put whole tables in the manual")
    arguments = parser.parse_args()

    groups, studies = _select(arguments.filters)
    if not groups and not studies:
        parser.error("nothing matches; see --list")
    if arguments.list:
        names = [f"{group.name}/{case.name}" for group in groups for case in group.cases]
        print(*names, *(study.name for study in studies), sep="\n")
        return 0

    def show(title: str, lines: Iterable[str], is_whole: bool = True) -> None:
        print(f"\n## {title}\n", flush=True)
        shown = []
        for line in lines:
            print(line, flush=True)
            shown.append(line)
        if arguments.page and is_whole and not arguments.only_ours:
            page.store(title, "\n".join(shown), TITLES)

    hardware, failed = isolated(probe), False
    show(MACHINE, [hardware.describe(), "", report.LEGEND])
    for group in groups:
        with TemporaryDirectory() as scratch:
            runner = Runner(
                Path(scratch), only_ours=arguments.only_ours, conditions=group.conditions
            )
            show(group.title, _group_lines(group, runner, hardware), group in GROUPS)
        failed |= runner.failed
    for study in studies:
        columns, *rows = isolated(study.table)
        show(study.title, [markdown.header(columns), *map(markdown.row, rows)])
    return int(failed)


def _select(filters: list[str]) -> tuple[list[Group], list[Study]]:
    def plain(text: str) -> str:
        return text.lower().replace("×", "x").replace(",", "")

    def wanted(name: str) -> bool:
        return not filters or any(plain(word) in plain(name) for word in filters)

    groups = [
        replace(group, cases=cases)
        for group in GROUPS
        if (cases := tuple(case for case in group.cases if wanted(f"{group.name}/{case.name}")))
    ]
    studies = [study for study in STUDIES if wanted(study.name)]
    return groups, [study for study in studies if filters or not study.is_elsewhere]


def _group_lines(group: Group, runner: Runner, hardware: Hardware) -> Iterator[str]:
    yield markdown.header(report.COLUMNS)
    for case in group.cases:
        yield markdown.row(report.cells(runner.run(case), hardware))


if __name__ == "__main__":
    sys.exit(main())
