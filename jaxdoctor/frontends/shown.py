"""Remembers which cell's output shows each finding, so that `%jaxdoctor on` shows it in full only once."""

from __future__ import annotations

from collections.abc import Hashable

from jaxdoctor.api.result import RunResult
from jaxdoctor.evidence.core import Site
from jaxdoctor.report import Finding
from jaxdoctor.source import syntax
from jaxdoctor.source.document import Document
from jaxdoctor.source.program import Program, is_same_cell, program_of
from jaxdoctor.toolkit.subjects import subjects


class ShownFindings:
    def __init__(self) -> None:
        self._cells: dict[Hashable, Document] = {}

    def add(self, finding: Finding, result: RunResult) -> None:
        if result.document:
            self._cells.update(dict.fromkeys(_keys(finding, result), result.document))

    def cell_of(self, finding: Finding, result: RunResult, *, ever: bool = False) -> Document | None:
        """The cell whose output holds the finding. Running a cell again erases that, unless `ever` is set."""
        cells = [self._cells.get(key) for key in _keys(finding, result)]
        return cells[-1] if all(cell and (ever or cell in result.program.cells) for cell in cells) else None

    def were_erased_by(self, cell: Document) -> bool:
        """Whether the run before this one of the same cell showed any."""
        earlier = (run for run in reversed(program_of(cell).history) if run is not cell and is_same_cell(run, cell))
        return next(earlier, None) in list(self._cells.values())


def _keys(finding: Finding, result: RunResult) -> list[Hashable]:
    """The marked line, alone and with each function that is at fault there. They outlast a move of that line."""
    program = result.program
    document = program.at(finding.span.origin)
    if document is None:
        return [(finding.rule, finding.span)]
    line = "".join(document.lines[finding.span.line - 1 : finding.span.line])
    place = finding.family, document.path or document.cell_id or document.body, line
    return [place, *((place, _name(site, program)) for site in subjects(finding, result.evidence, program))]


def _name(function: Site, program: Program) -> str:
    node = program.function(function) if function.function.endswith("<lambda>") else None
    return syntax.text(node) if node else function.function
