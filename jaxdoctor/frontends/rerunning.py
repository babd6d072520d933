"""A kernel's re-runs: records each cell, runs the panel's plans, and remembers what each re-run replaced."""

from __future__ import annotations

import ast
import importlib
import re
import sys
import uuid
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from jaxdoctor.runtime import journal
from jaxdoctor.source import syntax
from jaxdoctor.source.document import Document
from jaxdoctor.source.program import Program

if TYPE_CHECKING:
    from jaxdoctor.frontends.files import FileChange
    from jaxdoctor.frontends.replaced import ReplacedValues, RestoreResult
    from jaxdoctor.trial.rerun.plan import Plan

KEPT_RERUNS = 3
_OFFERED = re.compile(r"(%%.*\n)*# To make the patch take effect")
_RELOAD = re.compile(r'importlib\.reload\(importlib\.import_module\("([\w.]+)"\)\)')


@dataclass
class Fix:
    """What one `%jaxdoctor undo` takes back."""

    replaced: ReplacedValues
    changes: list[FileChange] = field(default_factory=list)
    code: str = ""  # the cell that was offered
    has_run: bool = False


@dataclass
class _PlannedRerun:
    plan: Plan
    places: Mapping[int, list[str]]  # the ids of the notebook's cells, by the counts that the plan uses
    diagnosed: list[str]  # the ids of the cells that the panel runs afterwards
    cells_run: int  # when the plan was made
    replaced: ReplacedValues | None = None
    swapped: list[tuple[Document, Document]] = field(default_factory=list)


class Reruns:
    def __init__(self, shell: Any, program: Program) -> None:
        self._shell, self.program = shell, program
        self._journal = journal.start(program, shell.user_ns)
        self._kept: deque[ReplacedValues] = deque()
        self._planned: dict[str, _PlannedRerun] = {}
        self.fixes: list[Fix] = []

    def begin(self, cell: Document) -> None:
        if _OFFERED.match(cell.text):
            self._keep_for_offered(cell)
        self._journal.begin(cell)

    def end(self, cell: Document) -> None:
        self._journal.end(cell)

    def close(self) -> None:
        journal.stop(self.program)
        for replaced in self._kept:
            replaced.release()

    def new_replaced(self) -> ReplacedValues:
        from jaxdoctor.frontends.replaced import ReplacedValues

        return ReplacedValues(self.program, self._shell.user_ns)

    def last_fix(self) -> Fix | None:
        """One that was only offered has left nothing to undo."""
        while self.fixes and not (self.fixes[-1].changes or self.fixes[-1].has_run):
            self.fixes.pop()
        return self.fixes[-1] if self.fixes else None

    def remember(self, plan: Plan, places: Mapping[int, list[str]], diagnosed: list[str]) -> str:
        """Returns the id by which to run the plan."""
        self._planned = {key: rerun for key, rerun in self._planned.items() if rerun.replaced}
        self._planned[key := uuid.uuid4().hex] = _PlannedRerun(plan, places, diagnosed, len(self.program.history))
        return key

    def run(self, key: str) -> str | None:
        """Runs all of a plan but its watched cell. Returns what went wrong, if anything did."""
        rerun = self._planned.get(key)
        if rerun is None or rerun.replaced or rerun.cells_run != len(self.program.history):
            return "Other code has run since this re-run was planned. Nothing was run: ask for it again."
        plan = rerun.plan
        replaced = rerun.replaced = self._retained(self.new_replaced())
        replaced.keep(plan.names, plan.reload, self._shell.execution_count)
        replaced.own_cells.update(rerun.diagnosed)
        filenames = {cell.cell: self._cached(cell) for cell in plan.patched.values()}
        at = ""
        try:
            with self._shell.builtin_trap:
                for name in plan.reload:
                    at = f"Reloading `{name}`"
                    importlib.reload(sys.modules[name])
                if plan.clears_caches:
                    sys.modules["jax"].clear_caches()
                for step in plan.steps:
                    at = f"In [{step.document.cell}], line {step.node.lineno}"
                    self._execute(step.node, filenames.get(step.document.cell, step.document.filename))
        except (Exception, KeyboardInterrupt, SystemExit) as error:
            return f"{at} raised {type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
        finally:
            for old, new in plan.patched.items():
                old.cell_id = next(iter(rerun.places.get(old.cell or 0, ())), old.cell_id)
                rerun.swapped.append((old, self._swap(old, new.text, filenames[new.cell])))
        return None

    def restore(self, key: str) -> RestoreResult | None:
        """None if no such plan has run."""
        rerun = self._planned.pop(key, None)
        if rerun is None or rerun.replaced is None:
            return None
        for old, new in rerun.swapped:
            if new in self.program.cells:
                self._swap(new, old.text, old.filename)
        return rerun.replaced.restore()

    def _keep_for_offered(self, cell: Document) -> None:
        """Colab's button adds the cell with no `fix` before it."""
        from jaxdoctor.source.dependencies import Dependencies

        heading = cell.body.partition("\n")[0]
        if not self.fixes or not self.fixes[-1].code.startswith(heading):
            self.fixes.append(Fix(self.new_replaced(), code=cell.body))
        steps = (step for step in Dependencies(cell).steps if step.document is cell)
        replaced = self._retained(self.fixes[-1].replaced)
        names = {name for step in steps for name in step.binds | step.changes}
        replaced.keep(names, _RELOAD.findall(cell.text), cell.cell or 0)
        replaced.own_cells.add(cell.cell)
        self.fixes[-1].has_run = True

    def _retained(self, replaced: ReplacedValues) -> ReplacedValues:
        if replaced not in self._kept:
            self._kept.append(replaced)
        if len(self._kept) > KEPT_RERUNS:
            self._kept.popleft().release()
        return replaced

    def _cached(self, cell: Document) -> str:
        """The file name under which tracebacks, and later findings, see a patched text."""
        code = self._shell.transform_cell(cell.text)
        filename: str = self._shell.compile.cache(code, cell.cell, raw_code=cell.text)
        return filename

    def _execute(self, node: ast.stmt, filename: str) -> None:
        from jaxdoctor.trial.rerun.plan import statement_text

        tree = ast.parse(self._shell.transform_cell(statement_text(node)))
        ast.increment_lineno(tree, syntax.first_line(node) - 1 - _dropped_lines(syntax.document(node)))
        exec(self._shell.compile(tree, filename, "exec"), self._shell.user_global_ns, self._shell.user_ns)

    def _swap(self, old: Document, text: str, filename: str) -> Document:
        """Gives a cell another text, in its place and with its count."""
        program = self.program
        new = program.add_cell(old.cell or 0, text, filename, old.cell_id)
        program.cells = sorted((cell for cell in program.cells if cell is not old), key=lambda cell: cell.cell or 0)
        program.history.sort(key=lambda cell: cell.cell or 0)
        return new


def _dropped_lines(cell: Document) -> int:
    """IPython drops the blank lines at the top of a cell before it numbers the rest."""
    return next(number for number, line in enumerate(cell.lines) if line.strip())
