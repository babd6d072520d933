"""Which cells to run again, and which modules to reload, for a patch to take effect."""

from __future__ import annotations

import ast
from dataclasses import replace

from jaxdoctor.report import Finding, Patch
from jaxdoctor.source.dependencies import Dependencies, Step
from jaxdoctor.source.footprint import Definition

# These faults leave objects behind that hold a dead tracer or a donated buffer, and no patch cleans those.
_POISONING = ("tracer-leak", "in-place")


def with_reruns(finding: Finding, graph: Dependencies) -> Finding:
    patches = tuple(_with_rerun(patch, finding, graph) for patch in finding.patches)
    spares = tuple(_with_rerun(patch, finding, graph) for patch in finding.spares)
    return replace(finding, patches=patches, spares=spares)


def _with_rerun(patch: Patch, finding: Finding, graph: Dependencies) -> Patch:
    spans = [edit.span for edit in patch.edits]
    needed = graph.plan(keep=spans).steps
    rebuilt: set[Step] = set()
    while True:
        affected = [step for step in graph.affected(spans, rebuilt) if step in needed]
        poisoned = {name for step in affected for name in step.changes} if finding.family in _POISONING else set()
        cells = {step.document for step in affected if _must_run(step) or any(map(step.holds, spans))}
        # A cell runs whole: what it makes anew must be set up again by the cells that did so before.
        remade = {name for step in needed if step.document in cells - {graph.watched} for name in step.binds}
        more = {step for step in needed if step.binds & poisoned or (step.changes - step.binds) & remade}
        if more <= rebuilt:
            break
        rebuilt |= more
    edited = sorted({span.cell for span in spans if span.cell is not None})
    order = dict.fromkeys([*(step.document.cell for step in graph.steps), *edited])
    chosen = {cell.cell for cell in cells} | {*edited, graph.watched.cell}
    ranked = sorted(order, key=lambda count: count == graph.watched.cell)
    paths = {span.path for span in spans} | {m.path for m in graph.modules if _owns(m.module, poisoned)}
    rerun = tuple(count for count in ranked if count is not None and count in chosen)
    return replace(patch, rerun=rerun, reload=tuple(graph.importers(paths)))


def _must_run(step: Step) -> bool:
    """A module is reloaded in place, and a plain function looks its globals up when it is called."""
    is_plain_function = isinstance(step.node, Definition) and not step.calls and not step.reaches
    return not isinstance(step.node, ast.Import) and not is_plain_function


def _owns(module: str | None, names: set[str]) -> bool:
    return any(name.rpartition(".")[0] == module for name in names)
