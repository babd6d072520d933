"""Says which of the user's work a re-run replaces, and which it leaves."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from jaxdoctor.runtime import objects
from jaxdoctor.runtime.journal import Journal
from jaxdoctor.source.dependencies import Statement
from jaxdoctor.source.document import Document
from jaxdoctor.source.program import program_of
from jaxdoctor.trial.rerun.lineage import Lineage, called_method, has_set
from jaxdoctor.trial.rerun.planner import Planner
from jaxdoctor.wording import listed, quoted

_SLOW_SECONDS = 10  # a value that took this long to make is work, though nothing changed it later
_SETUP = ("compile", "build", "add")  # Keras's methods that prepare a model and do not train it
_Cells = tuple[Document, ...]


def rebuilds(planner: Planner, lineage: Lineage) -> Iterator[str]:
    groups: dict[tuple[_Cells, _Cells], list[str]] = {}
    rebound = {name for step in planner.steps for name in step.binds if lineage.origin(name) is step}
    for name in sorted((planner.remade | rebound) - planner.restarted):
        if not lineage.is_code(name) and name not in planner.new_names and any(work := _work(name, planner, lineage)):
            groups.setdefault(work, []).append(name)
    for name in sorted({name for step in lineage.watched for name in step.binds} - planner.remade - rebound):
        if cells := _since_watched(name, lineage):
            groups.setdefault(((), cells), []).append(name)
    for (again, lost), names in groups.items():
        them = "it" if len(names) == 1 else "them"
        clauses = [f"{quoted(names)} must be made anew"]
        clauses += [f"the work on {them} in {_timed(again, lineage.journal)} runs again"] if again else []
        clauses += [f"what {_timed(lost, lineage.journal)} did to {them} is lost"] if lost else []
        yield f"{clauses[0]}: {', and '.join(clauses[1:])}"
    if planner.restarted:
        run = _timed((lineage.graph.watched,), lineage.journal)
        yield f"What the faulty run of {run} did to {quoted(sorted(planner.restarted))} is taken back first"
    for name, steps in planner.attached.items():
        trained = [step.document for step in lineage.steps(name)[1:] if _is_work(step) and step not in steps]
        if trained and any(called_method(step) == "compile" for step in steps):
            runs = _timed(_in_order(set(trained)), lineage.journal)
            yield f"`{name}` keeps its weights, but is compiled again, which may reset the optimizer that {runs} used"


def notes(planner: Planner) -> Iterator[str]:
    if planner.kept:
        yield f"Kept as the unpatched code made it: {quoted(planner.kept)}"
    if planner.continued:
        yield f"The cell goes on from what its last run did to {quoted(planner.continued)}"
    if planner.left_behind:
        yield f"Not made anew, and so still with the unpatched code: {quoted(planner.left_behind)}"


def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes // 60} h {minutes % 60} min"
        if minutes >= 60
        else f"{minutes} min {rest} s"
        if minutes
        else f"{rest} s"
    )


def _work(name: str, planner: Planner, lineage: Lineage) -> tuple[_Cells, _Cells]:
    """The cells whose work on a value is done again, and those whose work is not."""
    journal, watched, origin = lineage.journal, lineage.graph.watched, lineage.origin(name)
    chosen = set(planner.steps)
    later = [step for step in lineage.graph.later if name in step.binds | step.changes]
    work = [step for step in (*lineage.steps(name), *later) if step is not origin and lineage.is_changed_by(step, name)]
    # What only sets a value up, beside the statement that made it, is no work.
    work = [step for step in work if not origin or step.document is not origin.document or _is_work(step)]
    entry = journal.entry(origin.document) if origin and origin.calls else None
    work += [origin] if origin and entry and entry.seconds >= _SLOW_SECONDS else []
    again = {step.document.cell: step.document for step in work if step in chosen}
    lost = [step.document for step in work if step not in chosen and not _is_same(step.document, watched)]
    # The journal also knows of the runs that a later run of the same cell has taken the place of.
    since = (origin.document.cell or 0) if origin else 0
    runs = (run for run in program_of(watched).history if (run.cell or 0) > since and journal.has_changed(run, name))
    lost += [run for run in runs if not run.failed and run.cell != watched.cell]
    return _in_order(again.values()), _in_order({cell.cell: cell for cell in lost if cell.cell not in again}.values())


def _since_watched(name: str, lineage: Lineage) -> _Cells:
    """The later cells that worked on a value which the watched cell makes, and so will make again."""
    watched = lineage.graph.watched
    is_made = any(name in step.binds - step.own.needs for step in lineage.watched)
    if not is_made or lineage.is_code(name) or type(lineage.value(name)) in objects.SCALARS:
        return ()
    later = (run for run in program_of(watched).history if (run.cell or 0) > (watched.cell or 0))
    return tuple(run for run in later if not _is_same(run, watched) and has_set(run, name))


def _is_work(step: Statement) -> bool:
    return (step.runs_user_code or isinstance(step.node, ast.For | ast.While)) and called_method(step) not in _SETUP


def _is_same(cell: Document, watched: Document) -> bool:
    return cell.cell_id is not None and cell.cell_id == watched.cell_id


def _in_order(cells: Iterable[Document]) -> _Cells:
    return tuple(sorted(cells, key=lambda cell: cell.cell or 0))


def _timed(cells: _Cells, journal: Journal) -> str:
    entries = ((cell, journal.entry(cell)) for cell in cells)
    return listed(
        f"In [{cell.cell}] ({duration(entry.seconds) if entry else 'not timed: jaxdoctor was loaded later'})"
        for cell, entry in entries
    )
