"""Findings that last: JAX reuses a faulty trace without running its Python, so no later watch sees the fault again."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from jaxdoctor.evidence.compiled import FaultyTrace
from jaxdoctor.evidence.core import Evidence, Site
from jaxdoctor.family import named
from jaxdoctor.report import Finding, Span
from jaxdoctor.source import syntax
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.subjects import marked_function, subjects


def faulty_traces(findings: Iterable[Finding], evidence: Evidence, program: Program) -> dict[Site, FaultyTrace]:
    """For each traced function, those findings that every later use of its trace would have."""
    marks: dict[Site, set[tuple[str, str]]] = {}
    for finding in findings:
        lasts = named(finding.family).lasts_in_trace
        if lasts == "never":
            continue
        spans = [finding.span, *(() if lasts == "always" else (label.span for label in finding.labels))]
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
