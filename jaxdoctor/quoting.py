"""Copies into a report the text that it refers to."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace

from jaxdoctor.report import Origin, Quote, Report, Span
from jaxdoctor.source.document import Document
from jaxdoctor.source.program import Program

CONTEXT_LINES = 3


def with_sources(report: Report, program: Program) -> Report:
    """Quotes the text that the report mentions, so that it can be shown without the kernel."""
    if not report.findings:
        return report
    spans: dict[Origin, list[Span]] = {(count, None): [] for patch in report.patches for count in patch.rerun}
    spans[report.cell, None] = []
    for span in (span for finding in report.findings for span in finding.spans()):
        spans.setdefault(span.origin, []).append(span)
    quotes = (_quote(document, mentioned) for origin, mentioned in spans.items() if (document := program.at(origin)))
    return replace(report, sources=tuple(quotes), directory=os.getcwd())


def _quote(document: Document, spans: Iterable[Span]) -> Quote:
    near = {line for span in spans for line in range(span.line - CONTEXT_LINES, span.end_line + CONTEXT_LINES + 1)}
    lines = {number: line for number, line in enumerate(document.lines, 1) if not document.path or number in near}
    return Quote(document.cell, document.path, lines, document.sha256, document.cell_id)
