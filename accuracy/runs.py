"""Runs a case in a fresh kernel, as a user in trouble would: the extension is loaded just before the doctor cell.

Reports are read as the JSON that a front end gets, and patched by code of our own, so that a fault in jaxdoctor's
own classes cannot hide itself.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from jaxdoctor.report import MIME_TYPE
from tests.support.cases import Case, Cell
from tests.support.kernel import Cell as Execution
from tests.support.kernel import Kernel, kernel

Json = dict[str, Any]
MAGIC = "%%jaxdoctor\n"
NO_HISTORY_FILE = "--HistoryManager.hist_file=:memory:"
WIDEST_SPAN = 6  # lines; a wider span points at nothing
TIMEOUT = 180


@dataclass
class Run:
    """What one pass through a notebook showed."""

    folder: Path
    cells: tuple[Cell, ...]
    cell_of_count: dict[int, tuple[int, int]] = field(default_factory=dict)  # (index, lines above the source)
    findings: list[Json] = field(default_factory=list)
    hints: int = 0
    outcome: str = "clean"  # in the words of a header's `today`
    is_live: bool = False  # the check passed in the same kernel, after `%jaxdoctor fix` and what it offered

    def place(self, span: Json) -> tuple[int, int] | None:
        """The cell that a span lies in, and the number of magic lines above that cell's source."""
        if not span.get("path"):
            return self.cell_of_count.get(span.get("cell"))
        target = (self.folder / span["path"]).resolve()
        files = (index for index, cell in enumerate(self.cells) if cell.path and self.folder / cell.path == target)
        return next(((index, 0) for index in files), None)

    def lines(self, span: Json) -> set[tuple[int, int]]:
        place = self.place(span)
        if place is None or span["end_line"] - span["line"] >= WIDEST_SPAN:
            return set()
        return {(place[0], line - place[1]) for line in range(span["line"], span["end_line"] + 1)}

    def patched(self, patch: Json) -> tuple[Cell, ...]:
        """The cells once the patch is applied."""
        texts: dict[tuple[int, int], str] = {}
        for edit in sorted(patch["edits"], key=lambda edit: (edit["line"], edit["column"]), reverse=True):
            place = self.place(edit)
            if place is None:
                raise ValueError("an edit names no cell or file of the notebook")
            text = texts.get(place, MAGIC * place[1] + self.cells[place[0]].text)
            start = _offset(text, edit["line"], edit["column"])
            end = _offset(text, edit["end_line"], edit["end_column"])
            if text[start:end] != edit["old"] or "jaxdoctor" in edit["new"]:
                raise ValueError("an edit does not fit its source, or needs jaxdoctor to run")
            texts[place] = text[:start] + edit["new"] + text[end:]
        sources = {index: text.removeprefix(MAGIC) for (index, _), text in texts.items()}
        return tuple(replace(cell, text=sources.get(index, cell.text)) for index, cell in enumerate(self.cells))


def _offset(text: str, line: int, column: int) -> int:
    return sum(len(above) + 1 for above in text.split("\n")[: line - 1]) + column


def load_extension(running: Kernel) -> None:
    if error := running.run("%load_ext jaxdoctor", cell_id="load").error:
        raise RuntimeError(f"%load_ext jaxdoctor raised {error}")


def run_notebook(case: Case, cells: tuple[Cell, ...], flow: str = "magic", hinted: Collection[str] = ()) -> Run:
    """`cells` are the case's own, patched or fixed. Hints count as findings only in the `hinted` families."""
    backend = "tensorflow" if "tensorflow" in case.header.get("needs", ()) else "jax"
    with kernel(NO_HISTORY_FILE, KERAS_BACKEND=backend) as running:
        running.timeout = TIMEOUT
        run = Run(running.folder, cells)
        for cell in cells:
            if cell.path:
                (run.folder / cell.path).parent.mkdir(parents=True, exist_ok=True)
                (run.folder / cell.path).write_text(cell.text, encoding="utf-8")

        def execute(index: int, magic: bool = False) -> Execution:
            cell = cells[index]
            cell_id = f"cell-{index if cell.replaces is None else cell.replaces}"
            done = running.run(MAGIC * magic + cell.text, cell_id=cell_id)
            run.cell_of_count[done.count] = (index, int(magic))
            return done

        def fails_check() -> bool:
            return any(execute(index).error for index, cell in enumerate(cells) if cell.kind == "check")

        doctor = [cell.kind for cell in cells].index("doctor")
        for index, cell in enumerate(cells[:doctor]):
            if cell.kind == "code" and (error := execute(index).error):
                run.outcome = f"{error} before the doctor cell"
                return run
        plain = execute(doctor) if flow in ("retry", "postmortem") else None
        load_extension(running)
        done = running.run("%jaxdoctor", cell_id="ask") if flow == "postmortem" else execute(doctor, magic=True)
        if not done.bundles:
            raise RuntimeError("no report was displayed")
        findings = done.bundles[-1][MIME_TYPE]["findings"]
        run.findings = [found for found in findings if found["severity"] != "hint" or found["family"] in hinted]
        run.hints = len(findings) - len(run.findings)
        if flow == "live":
            offered = running.run("%jaxdoctor fix", cell_id="fix").next_input
            run.is_live = bool(offered) and not running.run(offered, cell_id="offered").error and not fails_check()
        else:
            run.outcome = (plain or done).error or ("silent" if fails_check() else "clean")
    return run
