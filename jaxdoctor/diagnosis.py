"""Runs the rules over evidence and puts the report together."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from dataclasses import replace

from jaxdoctor.evidence.compiled import CompiledUse
from jaxdoctor.evidence.core import Evidence
from jaxdoctor.quoting import with_sources
from jaxdoctor.report import Finding, Label, Patch, Report, Span
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rules import catalog, silencing
from jaxdoctor.rules.fault import Fault, Place
from jaxdoctor.source import edits, parsing, syntax
from jaxdoctor.source.document import Document
from jaxdoctor.source.program import Program

MOST_FINDINGS = 20
MOST_PATCHES = 4
MOST_LABELS = 8
MOST_ROWS = 40
PATCH_SECONDS = 3.0  # of processor time, after which further findings get advice only
_SEVERITIES = ("error", "warning", "hint")


def diagnose(evidence: Evidence, program: Program, cell: Document | None = None, *, patches: bool = True) -> Report:
    """Building the patches is most of the cost, so leave them out where only the findings matter."""
    notes = [*evidence.notes, *(silencing.misspellings(cell) if cell else ())]
    # Most clean cells end here without the cost of importing the rules.
    is_eventful = not all(isinstance(fact, CompiledUse) for fact in evidence.facts)
    found = list(_faults(evidence, program, notes)) if is_eventful else []
    notes += _changed_files(evidence, program)
    chosen = [pair for pair in _one_for_each_fault(found) if not silencing.is_silenced(pair[0], program)]
    if len(chosen) > MOST_FINDINGS:
        notes.append(f"{len(chosen) - MOST_FINDINGS} more findings are left out")
    del chosen[MOST_FINDINGS:]
    findings = tuple(_with_patches(chosen, program, notes) if patches else (finding for finding, _ in chosen))
    report = Report(
        findings,
        evidence.backend,
        cell=cell.cell if cell else None,
        traces=sum(trace.count for trace in evidence.traces),
        notes=tuple(dict.fromkeys(notes)),
    )
    return with_sources(report, program)


def _faults(evidence: Evidence, program: Program, notes: list[str]) -> Iterator[tuple[Finding, Fault]]:
    for name in catalog.rule_names():
        try:
            rule = catalog.load(name)
            yield from [(_finding(rule, fault), fault) for fault in rule.check(evidence, program)]
        except Exception as error:
            notes.append(f"the rule `{name}` failed and was skipped: {error!r}")


def _changed_files(evidence: Evidence, program: Program) -> Iterator[str]:
    traced = (trace.function for trace in evidence.traces if trace.function)
    for site in (*traced, *(evidence.failure.stack if evidence.failure else ())):
        if program.has_changed(site):
            name = os.path.basename(site.filename)
            yield f"`{name}` has changed or gone since it was imported, so a fault in it cannot be marked: reload it"


def _finding(rule: catalog.Rule, fault: Fault) -> Finding:
    span = _span(fault.at)
    labels = {at: Label(at, text) for place, text in reversed(fault.labels) if place and (at := _span(place)) != span}
    rows = [tuple(row) for row in fault.table]
    if len(rows) > MOST_ROWS:
        rows[MOST_ROWS:] = [(f"and {len(rows) - MOST_ROWS} more rows",)]
    return Finding(
        rule.family,
        rule.name,
        fault.severity,
        fault.message,
        span,
        fault.label,
        tuple(reversed(labels.values()))[:MOST_LABELS],
        tuple(rows),
        tuple(fault.notes),
        fault.advice,
        fault.explains_error,
        rivals=tuple(_finding(rule, each) for each in fault.rivals),
    )


def _span(place: Place) -> Span:
    return place if isinstance(place, Span) else syntax.head(place)


def _one_for_each_fault(found: list[tuple[Finding, Fault]]) -> Iterator[tuple[Finding, Fault]]:
    """Best first. An error has one cause, and a line has one fault of a family."""
    seen: set[object] = set()
    ranked = sorted(found, key=lambda pair: (not pair[0].explains_error, _SEVERITIES.index(pair[0].severity)))
    for finding, fault in ranked:
        keys = {finding.span, (finding.family, finding.span.origin, finding.span.line)}
        keys |= {"the error"} if finding.explains_error or finding.family == "unexplained" else set()
        if not keys & seen:
            seen |= keys
            yield finding, fault


def _with_patches(chosen: list[tuple[Finding, Fault]], program: Program, notes: list[str]) -> Iterator[Finding]:
    deadline = time.thread_time() + PATCH_SECONDS
    for finding, fault in chosen:
        if time.thread_time() < deadline:
            yield _patched(finding, fault, program, notes)
        else:
            notes.append("patches for the later findings are left out, to save time; mend the first and run again")
            yield finding


def _patched(finding: Finding, fault: Fault, program: Program, notes: list[str]) -> Finding:
    built = list(_patches(finding, fault, program, notes))[:MOST_PATCHES]
    spares = tuple(patch for patch in built[1:] if patch.is_spare)
    patches = tuple(patch for patch in built if patch not in spares)
    rivals = (_patched(*pair, program, notes) for pair in zip(finding.rivals, fault.rivals, strict=True))
    return replace(finding, patches=patches, spares=spares, rivals=tuple(rivals))


def _patches(finding: Finding, fault: Fault, program: Program, notes: list[str]) -> Iterator[Patch]:
    seen = set()
    for build in fault.patches:
        try:
            patch = build()
            _require_valid_python(patch, program)
        except Decline:
            continue
        except Exception as error:
            notes.append(f"a patch for `{finding.family}/{finding.rule}` could not be built: {error!r}")
            continue
        but_for_quotes = tuple((edit.span, edit.new.replace("'", '"')) for edit in patch.edits)
        if but_for_quotes not in seen:
            seen.add(but_for_quotes)
            yield patch


def _require_valid_python(patch: Patch, program: Program) -> None:
    for origin in {edit.span.origin for edit in patch.edits}:
        document = program.at(origin)
        if document is None:
            raise Decline("the text is gone")
        text = edits.apply(document.text, (edit for edit in patch.edits if edit.span.origin == origin))
        if parsing.parse(text, cell=document.path is None) is None:
            raise SyntaxError("the patched text is not Python")
