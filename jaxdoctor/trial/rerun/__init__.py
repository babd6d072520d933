"""Which statements to run again, and which modules to reload, for a patch to take effect."""

from __future__ import annotations

import ast
from dataclasses import replace

from jaxdoctor.report import Edit, Finding, Patch
from jaxdoctor.source import syntax, wrappers
from jaxdoctor.source.dependencies import Dependencies
from jaxdoctor.source.document import Document
from jaxdoctor.trial.rerun import plan


def with_reruns(finding: Finding, graph: Dependencies) -> Finding:
    patches = tuple(_with_rerun(patch, graph.watched) for patch in finding.patches)
    spares = tuple(_with_rerun(patch, graph.watched) for patch in finding.spares)
    return replace(finding, patches=patches, spares=spares)


def as_edits(patch: Patch, watched: Document) -> Patch:
    """For a replay: the statements that a patch asks to run again, written in at the top of the watched cell."""
    if not patch.again or not watched.tree.body:
        return patch
    first = watched.tree.body[0]
    start = syntax.first_line(first), 0
    # A replay has no live values to plan by, so it takes only what surely does no work.
    planned = plan.make(watched, [replace(patch, edits=())]).steps
    steps = (step for step in planned if any(map(step.holds, patch.again)) or _makes_function(step.node))
    code = "".join(f"{plan.statement_text(step.node)}\n" for step in steps)
    indented = "".join(syntax.indentation(first) + line for line in code.splitlines(keepends=True))
    return replace(patch, edits=(Edit(watched.span(start, start), "", indented), *patch.edits), again=())


def _makes_function(node: ast.stmt) -> bool:
    if isinstance(node, ast.Assign):
        return wrappers.transformation(node.value) is not None
    return isinstance(node, ast.FunctionDef)


def _with_rerun(patch: Patch, watched: Document) -> Patch:
    if patch.rerun or patch.reload:  # it has its plan
        return patch
    made = plan.make(watched, [patch])
    return replace(patch, rerun=made.cells, reload=made.reload, rerun_code=made.code(True), rebuilds=made.rebuilds)
