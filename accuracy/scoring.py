"""Scores one case."""

from __future__ import annotations

import re
from pathlib import Path

from accuracy.runs import Json, Run, run_notebook
from tests.support import cases
from tests.support.cases import Case, Cell

HINT_IS_ENOUGH = {"slow", "precision"}  # often a fair trade, so a hint counts as located


def suits(case: Case, flow: str) -> bool:
    if flow == "live":
        return case.expects_patch and len(case.faults) == 1
    return case.raises or flow != "postmortem"


def score(path: Path, flow: str, quick: bool) -> Json:
    """One row: each column is True, False, or absent where it does not apply."""
    case = cases.load(path)
    families = sorted(family for family, _ in case.faults)
    group = "clean" if not families else families[0] if len(families) == 1 else "several"
    # Each column that applies fails until it is shown to hold, so that a crash counts against it.
    row: Json = {"case": path.stem, "family": group, "note": ""}
    row |= {"located": False, "named": False} if case.faults else {"quiet": False}
    row |= {"mended": False} if case.expects_patch and not quick else {}
    row |= {"faithful": False} if flow == "magic" else {"live": False} if flow == "live" else {}
    try:
        run = run_notebook(case, case.cells, flow, HINT_IS_ENOUGH.intersection(families))
        first = run.findings[: len(case.faults)]
        row["note"] = ", ".join(
            f"{found['family']} at {sorted(run.lines(found['span']))[:1]}" for found in run.findings
        )
        row["findings"] = run.findings
        if flow == "magic":
            row["faithful"] = run.outcome in case.results
        if flow == "live":
            return {key: row[key] for key in ("case", "family", "note")} | {"live": run.is_live}
        if not case.faults:
            return row | {"quiet": not run.findings, "hints": run.hints}
        reported = set().union(*(run.lines(found["span"]) for found in first))
        row["located"] = all(reported & marked for marked in case.faults.values())
        row["named"] = sorted(found["family"] for found in first) == families
        if patch := _first_patch(run):
            row["verified"] = patch["status"] == "verified"
        if quick:
            return row
        if case.fixed:
            row["quiet"] = False
            fixed = run_notebook(case, case.fixed)
            row["quiet"] = fixed.outcome == "clean" and not fixed.findings
        if case.expects_patch or patch:
            mended, verified = _mend(path.stem, case, run)
            row |= ({"mended": mended} if case.expects_patch else {}) | ({"honest": mended} if verified else {})
    except (RuntimeError, TimeoutError, ValueError, KeyError) as error:
        row["note"] = f"{type(error).__name__}: {error}"
    return row


def _first_patch(run: Run) -> Json | None:
    return next((found["patches"][0] for found in run.findings if found["patches"]), None)


def _mend(name: str, case: Case, run: Run) -> tuple[bool, bool]:
    """Applies the first patch and runs again, once per fault. Returns (mended, every patch was called verified)."""
    statuses = set()
    for _ in case.faults:
        patch = _first_patch(run)
        if patch is None:
            return False, False
        statuses.add(patch["status"])
        try:
            run = run_notebook(case, run.patched(patch))
        except (ValueError, TimeoutError) as error:
            print(f"{name}: {error}", flush=True)
            break
        if run.outcome == "clean":
            break
    still_compiled = _jits(run.cells) >= min(_jits(case.cells), _jits(case.fixed or case.cells))
    return run.outcome == "clean" and still_compiled, statuses == {"verified"}


def _jits(cells: tuple[Cell, ...]) -> int:
    return sum(len(re.findall(r"jit\b", re.sub("#.*", "", cell.text))) for cell in cells)
