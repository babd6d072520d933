"""Scores jaxdoctor on cases with known answers, each in a fresh kernel. docs/testing.md describes the columns."""

from __future__ import annotations

import argparse
import json
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from accuracy.runs import Json
from accuracy.scoring import score, suits
from tests.support import cases

COLUMNS = ("located", "named", "mended", "honest", "live", "faithful", "quiet")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m accuracy", description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[cases.CASES], help="case files, or folders of them")
    parser.add_argument("--set", help="only the cases whose header names this set: casebook or programs")
    parser.add_argument("--flow", choices=["magic", "retry", "postmortem", "live"], default="magic")
    parser.add_argument("--quick", action="store_true", help="only diagnose: skip patches and fixed notebooks")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--json", type=Path, help="also write the rows here")
    arguments = parser.parse_args()
    try:
        paths = _chosen(arguments.paths, arguments.set, arguments.flow)
    except (OSError, ValueError) as error:
        parser.error(str(error))

    rows = []
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for row in pool.map(partial(score, flow=arguments.flow, quick=arguments.quick), paths):
            rows.append(row)
            missed = [column for column in COLUMNS if row.get(column) is False]
            verdict = f"NOT {', '.join(missed)}  ({row['note']})" if missed else "ok"
            print(f"[{len(rows)}/{len(paths)}] {row['case']}: {verdict}", flush=True)
    if arguments.json:
        arguments.json.write_text(json.dumps(rows, indent=1), encoding="utf-8")
    _print_table(rows)


def _chosen(roots: list[Path], set_name: str | None, flow: str) -> list[Path]:
    chosen = []
    for path in (path for root in roots for path in cases.find(root)):
        case = cases.load(path)
        if set_name not in (None, case.header.get("set")) or not suits(case, flow):
            continue
        if absent := cases.missing(case.header.get("needs", ())):
            print(f"{path.stem}: skipped, needs {', '.join(absent)}")
        else:
            chosen.append(path)
    if not chosen:
        raise ValueError("no case that can run here has that path, set and flow")
    return chosen


def _print_table(rows: list[Json]) -> None:
    print(f"\n{'':16}" + "".join(f"{column:>10}" for column in COLUMNS))
    for family in [*sorted({row["family"] for row in rows}), "all"]:
        members = [row for row in rows if family in ("all", row["family"])]
        print(f"{family:16}" + "".join(f"{_tally(members, column):>10}" for column in COLUMNS))
    print(f"hints on clean cases: {sum(row.get('hints', 0) for row in rows)}")
    print(f"first patches that are verified: {_tally(rows, 'verified')}")


def _tally(rows: list[Json], column: str) -> str:
    marks = [row[column] for row in rows if column in row]
    return f"{sum(marks)}/{len(marks)}" if marks else "-"


if __name__ == "__main__":
    main()
