from dataclasses import replace

import pytest

from jaxdoctor.report import Edit, Patch
from jaxdoctor.trial import Trial


@pytest.fixture
def patch(book):
    """A patch from pairs of an old and a new text. Each old one stands once in the notebook and its modules."""

    def build(title, *pairs, oracle="uncompiled"):
        edits = []
        for old, new in pairs:
            (document,) = book.program.documents(containing=old)
            assert document.text.count(old) == 1
            start = document.text.index(old)
            edits.append(Edit(document.span(document.position(start), document.position(start + len(old))), old, new))
        return Patch(title, tuple(edits), oracle)

    return build


@pytest.fixture
def trial(book):
    """A trial of the given patches, in place of those that the report's first finding has."""

    def prepare(report, *patches, **options):
        if patches:
            report = replace(report, findings=(replace(report.findings[0], patches=patches),))
        return Trial(report, book.evidence, book.program, book.namespace, **options)

    return prepare


@pytest.fixture
def statuses(trial):
    """By title. A rejected patch has none."""
    return lambda *given, **options: {each.title: each.status for each in trial(*given, **options).wait().patches}
