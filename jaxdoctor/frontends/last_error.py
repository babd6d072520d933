"""Tells whether the kernel's last error is still current. IPython keeps it however many cells have succeeded since."""

from __future__ import annotations

import ast
import traceback
from collections.abc import Iterator

from jaxdoctor.frontends import header
from jaxdoctor.report import Report
from jaxdoctor.runtime import frames
from jaxdoctor.source import syntax
from jaxdoctor.source.document import Document
from jaxdoctor.source.program import is_same_cell, program_of


def runs_since(cell: Document) -> list[Document]:
    history = program_of(cell).history
    return [run for run in history[history.index(cell) + 1 :] if not header.has_only_our_magics(run.text)]


def why_outdated(error: BaseException, cell: Document, report: Report) -> str | None:
    """What has happened since `cell` raised it, such that `report`, which explains it, may no longer be true."""
    earlier = program_of(cell).history[: program_of(cell).history.index(cell) + 1]
    succeeded = [run for run in reversed(runs_since(cell)) if not run.failed]
    codes = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__) if frames.is_user(frame.f_code)]
    if rerun := next((run for run in succeeded if is_same_cell(cell, run) or _repeats(run, cell, error)), None):
        return f"that code has since run without an error, as In [{rerun.cell}]"
    cited = {span.cell for finding in report.findings for span in finding.spans()}
    filenames = {code.co_filename for code in codes}
    names = {code.co_qualname.partition(".")[0] for code in codes}
    behind = [run for run in earlier if run.filename in filenames or run.cell in cited]
    for run in succeeded:
        if all(run.body != old.body for old in earlier) and (
            run.cell in cited or any(is_same_cell(old, run) for old in behind) or names & set(_defined(run, names))
        ):
            return f"In [{run.cell}] has since changed the code behind it; run In [{cell.cell}] again"
    return None


def _repeats(run: Document, cell: Document, error: BaseException) -> bool:
    """Whether a run holds the statement that raised. A front end that sends no cell ids leaves only that to go by."""
    lines = [
        line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == cell.filename
    ]
    raised = [node for node in cell.tree.body if lines and node.lineno <= lines[0] <= (node.end_lineno or 0)]
    return any(ast.dump(node) in map(ast.dump, run.tree.body) for node in raised[-1:] if syntax.text(node) in run.text)


def _defined(run: Document, wanted: set[str]) -> Iterator[str]:
    if any(name in run.text for name in wanted):  # spares parsing the other cells
        yield from (node.name for node in run.tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef))
