"""Findings that last: JAX reuses a faulty trace without running its Python, so no later watch sees the fault again."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from jaxdoctor.evidence.compiled import FaultyTrace
from jaxdoctor.evidence.core import Evidence, Site
from jaxdoctor.report import Finding, Span
from jaxdoctor.rules.subjects import marked_function, subjects
from jaxdoctor.source import syntax
from jaxdoctor.source.program import Program

# No caller can mend these. A fault of the second group may lie in what a caller passed, and then has a label there.
_IN_THE_TRACE = ("tracer-leak", "frozen-random")
_PERHAPS_IN_THE_TRACE = ("key-reuse", "in-place")


def faulty_traces(findings: Iterable[Finding], evidence: Evidence, program: Program) -> dict[Site, FaultyTrace]:
    """For each traced function, those findings that every later use of its trace would have."""
    marks: dict[Site, set[tuple[str, str]]] = {}
    for finding in findings:
        spans = [finding.span]
        if finding.family in _PERHAPS_IN_THE_TRACE:
            spans += [label.span for label in finding.labels]
        elif finding.family not in _IN_THE_TRACE:
            continue
        for function in subjects(finding, evidence, program):
            if all(_ran_under(function, span, evidence, program) for span in spans):
                marks.setdefault(function, set()).add(mark(finding, program))
    own = replace(evidence, facts=tuple(fact for fact in evidence.facts if not isinstance(fact, FaultyTrace)))
    return {function: FaultyTrace(function, own, frozenset(found)) for function, found in marks.items()}


def mark(finding: Finding, program: Program) -> tuple[str, str]:
    """The same for as long as the function that holds the finding is not edited."""
    function = marked_function(finding.span, program)
    return finding.family, syntax.text(function) if function else ""


def _ran_under(traced: Site, span: Span, evidence: Evidence, program: Program) -> bool:
    """Whether a span lies in a function, other than those that called the traced one."""
    marked = marked_function(span, program)
    callers = {site for trace in evidence.traces if trace.function == traced for site in trace.stack}
    return marked is not None and all(program.function(site) is not marked for site in callers)
