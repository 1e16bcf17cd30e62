"""Time bayesfast against its NumPy reference and its peers, and print Markdown tables."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benches import markdown, report
from benches.case import Group
from benches.cases import GROUPS
from benches.hardware import Hardware, probe
from benches.isolation import isolated
from benches.runner import Runner
from benches.studies import STUDIES, Study


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benches", description=__doc__)
    parser.add_argument("filters", nargs="*", help="run what has one of these in its listed name")
    parser.add_argument("--list", action="store_true", help="print the names and stop")
    parser.add_argument("--only-ours", action="store_true", help="skip the peers and the reference")
    arguments = parser.parse_args()

    groups, studies = _select(arguments.filters)
    if not groups and not studies:
        parser.error("nothing matches; see --list")
    if arguments.list:
        names = [f"{group.name}/{case.name}" for group in groups for case in group.cases]
        print(*names, *(study.name for study in studies), sep="\n")
        return 0

    hardware = isolated(probe)
    print(f"# Benchmarks\n\n{hardware.describe()}\n\n{report.LEGEND}", flush=True)
    with TemporaryDirectory() as scratch:
        runner = Runner(Path(scratch), only_ours=arguments.only_ours)
        for group in groups:
            _print_group(group, runner, hardware)
    for study in studies:
        _print_study(study)
    return int(runner.failed)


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
    return groups, [study for study in STUDIES if wanted(study.name)]


def _print_group(group: Group, runner: Runner, hardware: Hardware) -> None:
    print(f"\n## {group.title}\n\n{markdown.header(report.COLUMNS)}", flush=True)
    for case in group.cases:
        print(markdown.row(report.cells(runner.run(case), hardware)), flush=True)


def _print_study(study: Study) -> None:
    print(f"\n## {study.title}\n", flush=True)
    columns, *rows = isolated(study.table)
    print(markdown.header(columns), *map(markdown.row, rows), sep="\n", flush=True)


if __name__ == "__main__":
    sys.exit(main())
