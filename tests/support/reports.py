"""Reports made by hand, for testing what shows and applies them."""

from jaxdoctor.quoting import with_sources
from jaxdoctor.report import Backend, Edit, Finding, Patch, Report

CPU = Backend("cpu", "cpu", 1)


def span(document, text):
    start = document.text.index(text)
    return document.span(document.position(start), document.position(start + len(text)))


def edit(document, old, new):
    return Edit(span(document, old), old, new)


def patch(*edits, **fields):
    return Patch(**{"title": "mend it", "edits": edits, "status": "verified", **fields})


def finding(at, **fields):
    defaults = {"family": "tracer-leak", "rule": "attribute-store", "severity": "error", "message": "it leaks"}
    return Finding(**{**defaults, "span": at, **fields})


def report(program, *findings, **fields):
    return with_sources(Report(findings, **{"backend": CPU, **fields}), program)
