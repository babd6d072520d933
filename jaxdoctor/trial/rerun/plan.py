"""What must run for some patches to take effect, and what that costs the user."""

from __future__ import annotations

import ast
import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from jaxdoctor.report import Edit, Origin, Patch
from jaxdoctor.runtime import journal
from jaxdoctor.source import edits, footprint, parsing, syntax
from jaxdoctor.source.dependencies import Dependencies, Statement
from jaxdoctor.source.document import Document
from jaxdoctor.source.program import Program, program_of
from jaxdoctor.trial import snapshot
from jaxdoctor.trial.rerun import costs
from jaxdoctor.trial.rerun.lineage import Lineage
from jaxdoctor.trial.rerun.planner import Edited, Planner
from jaxdoctor.wording import counted, listed, quoted

# By these first words the kernel knows an offered cell, and keeps the values that it replaces.
_HEADING = "To make the patch take effect"
_WIDTH = 100


@dataclass(frozen=True)
class Plan:
    reload: tuple[str, ...]
    clears_caches: bool  # an object that is kept may have a trace of the old code
    steps: tuple[Statement, ...]  # of other cells, patched
    watched: Document  # patched; it runs whole, and last
    patched: Mapping[Document, Document]  # the edited cells, by the text that ran
    rebuilds: tuple[str, ...]  # the user's work that this replaces
    notes: tuple[str, ...]  # what it leaves as it is
    names: frozenset[str]  # all that it may bind or change
    relies_on: str | None  # a name that a new kernel would lack

    @property
    def cells(self) -> tuple[int, ...]:
        documents = dict.fromkeys([*(step.document for step in self.steps), self.watched])
        return tuple(document.cell for document in documents if document.cell is not None)

    @property
    def summary(self) -> str:
        sizes = Counter(step.document.cell for step in self.steps)
        parts = [f"{counted(size, 'statement')} of In [{count}]" for count, size in sizes.items()]
        last = f"In [{self.watched.cell}]"
        runs = f"runs {listed(parts)} again, and then all of {last}" if parts else f"runs {last} again"
        return f"reloads {quoted(self.reload)}, and {runs}" if self.reload else runs

    def code(self, guarded: bool = False) -> str:
        """As one cell. `guarded` is for one that may be pasted after a restart."""
        if self.watched.path:
            return ""
        sentences = [f"{_HEADING}, this cell {self.summary}.", *(f"Warning: {text}." for text in self.rebuilds)]
        sentences += [f"{text}." for text in self.notes]
        lines = (line for text in sentences for line in textwrap.wrap(text, _WIDTH, subsequent_indent="  "))
        blocks = ["\n".join(f"# {line}" for line in lines)]
        if guarded and self.relies_on:
            message = "this cell was made for an earlier kernel: run the cells above it first"
            blocks.append(f'if "{self.relies_on}" not in globals():\n    raise RuntimeError("{message}")')
        if self.reload:
            reloads = (f'importlib.reload(importlib.import_module("{name}"))' for name in self.reload)
            blocks += ["import importlib", "\n".join(reloads)]
        if self.clears_caches:
            blocks += ["import jax", "jax.clear_caches()  # objects that are kept may have traces of the old code"]
        blocks += [statement_text(step.node) for step in self.steps]
        return "\n\n".join(filter(None, (*blocks, _without_magics(self.watched.text))))


def make(watched: Document, patches: Sequence[Patch], texts: Mapping[int, str] | None = None) -> Plan:
    """Runs nothing. `texts` are the cells as an editor now has them, by the counts that the patches use."""
    record, all_edits = journal.of(program_of(watched)), list(dict.fromkeys(e for p in patches for e in p.edits))
    again = [span for patch in patches for span in patch.again]
    origins = dict.fromkeys([*(span.origin for span in (*(edit.span for edit in all_edits), *again)), watched.origin])
    reported = {origin: _as_reported(watched, origin) for origin in origins}
    patched, edited_nodes = {}, set()
    for (count, path), old in reported.items():
        if count is not None and not path:
            own = [edit for edit in all_edits if edit.span.cell == count]
            current = watched if count == watched.cell else _latest_run(old)
            new = patched[current] = replace(current, text=(texts or {}).get(count) or edits.apply(old.text, own))
            asked = [
                node for node in old.tree.body if any(_holds(node, span.line) for span in again if span.cell == count)
            ]
            same = {ast.dump(node) for node in old.tree.body if node not in asked}
            edited_nodes |= {node for node in new.tree.body if ast.dump(node) not in same}
    graph = Dependencies(watched, snapshot.plain_names(record.namespace or {}), patched)
    steps = [step for step in (*graph.steps, *graph.later) if step.node in edited_nodes]
    in_modules = _edited_in_modules(all_edits, reported)
    old_words = set().union(*(old.vocabulary.words for old in reported.values()))
    new_names = {name for step in steps for name in step.binds} - old_words
    lineage = Lineage(graph, record)
    planner = Planner(lineage, Edited(steps, [path for _, path in origins if path], in_modules, new_names))
    chosen = () if watched.path else tuple(planner.steps)
    return Plan(
        reload=tuple(planner.reload),
        clears_caches=planner.clears_caches,
        steps=chosen,
        watched=graph.watched,
        patched={old: new for old, new in patched.items() if old is not watched and old.text != new.text},
        rebuilds=tuple(costs.rebuilds(planner, lineage)),
        notes=tuple(costs.notes(planner)),
        names=frozenset().union(*(step.binds | step.changes for step in (*chosen, *lineage.watched))),
        relies_on=_relied_on(chosen, lineage),
    )


def joined(plans: Sequence[Plan]) -> Plan:
    """For the same patches, and several watched cells in order."""
    steps = {
        (step.document.cell, step.node.lineno, step.node.col_offset): step for plan in plans for step in plan.steps
    }
    return replace(
        plans[-1],
        reload=tuple(dict.fromkeys(name for plan in plans for name in plan.reload)),
        clears_caches=any(plan.clears_caches for plan in plans),
        steps=tuple(steps.values()),
        patched={old: new for plan in plans for old, new in plan.patched.items()},
        rebuilds=tuple(dict.fromkeys(text for plan in plans for text in plan.rebuilds)),
        names=frozenset().union(*(plan.names for plan in plans)),
    )


def cell_at(program: Program, count: int | None) -> Document:
    if (cell := program.at((count, None))) is None:
        raise LookupError(f"In [{count}] is not known to this kernel")
    return cell


def statement_text(node: ast.stmt) -> str:
    """With its decorators and its comment, and from the left margin."""
    whole, lines, first = syntax.span(node), syntax.document(node).lines, syntax.first_line(node)
    own = lines[first - 1 : whole.end_line]
    if any(other.lineno == whole.end_line for other in syntax.following(node)):
        own[-1] = own[-1][: whole.end_column]
    if first == whole.line and own[0][: whole.column].strip():  # it follows a `;`, or `%time`
        own[0] = own[0][whole.column :]
    return _dedented("\n".join(own))


def _as_reported(watched: Document, origin: Origin) -> Document:
    reported, key = journal.of(program_of(watched)).reported, (watched.cell, origin)
    if origin != watched.origin and key not in reported:
        count, path = origin
        if (found := program_of(watched).file(path) if path else cell_at(program_of(watched), count)) is None:
            raise LookupError(f"{path} cannot be read")
        reported[key] = found
    return reported.get(key, watched)


def _latest_run(cell: Document) -> Document:
    runs = (
        run for run in reversed(program_of(cell).cells) if run.body == cell.body or run.cell_id == (cell.cell_id or "")
    )
    return cell if cell in program_of(cell).cells else next(runs, cell)


def _holds(node: ast.stmt, line: int) -> bool:
    return syntax.first_line(node) <= line <= (node.end_lineno or 0)


def _edited_in_modules(all_edits: Iterable[Edit], reported: Mapping[Origin, Document]) -> set[str]:
    found: set[str] = set()
    for edit in all_edits:
        module = reported[edit.span.origin]
        for node in module.tree.body if module.module else ():
            if _holds(node, edit.span.line) and not isinstance(node, ast.Import | ast.ImportFrom):
                found |= footprint.footprints(node, f"{module.module}.")[0].binds
    return found


def _relied_on(chosen: Sequence[Statement], lineage: Lineage) -> str | None:
    """Of the names that the plan reads and does not bind, the one that was made last."""
    running = (*chosen, *lineage.watched)
    read = {name for step in running for name in step.reaches} - {name for step in running for name in step.binds}
    made = (name for step in reversed(lineage.earlier) for name in sorted(step.binds & read))
    return next((name for name in made if not lineage.is_missing(name)), None)


def _without_magics(text: str) -> str:
    """A cell magic is valid only at the top of a cell."""
    lines, header = text.split("\n"), parsing.header_length(text)
    kept = [line for number, line in enumerate(lines) if number >= header or not line.lstrip().startswith("%%")]
    return _dedented("\n".join(kept).strip("\n"))


def _dedented(code: str) -> str:
    return textwrap.dedent(code) if code[:1].isspace() else code
