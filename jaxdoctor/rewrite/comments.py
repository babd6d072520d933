"""Saves the comments that stand inside code which is rewritten."""

from __future__ import annotations

import io
import tokenize
from collections.abc import Iterable, Iterator
from contextlib import suppress

from jaxdoctor.report import Edit
from jaxdoctor.rewrite import basic
from jaxdoctor.source.document import Document


def rescued(document: Document, edits: Iterable[Edit]) -> list[Edit]:
    """The edits, after insertions that put each comment which they would drop on a line above."""
    edits = list(edits)
    saved = []
    for edit in edits:
        if edit.span.origin == document.origin and "#" in edit.old:
            line = document.lines[edit.span.line - 1]
            margin = line[: len(line) - len(line.lstrip())]
            inside = (token.string for token in _comments(document) if edit.span.start <= token.start < edit.span.end)
            lost = [comment for comment in inside if not any(comment in other.new for other in edits)]
            saved += [basic.insert(document, (edit.span.line, 0), f"{margin}{comment}\n") for comment in lost]
    return saved + edits


def _comments(document: Document) -> Iterator[tokenize.TokenInfo]:
    with suppress(SyntaxError, tokenize.TokenError):  # IPython's own lines need not be Python
        tokens = tokenize.generate_tokens(io.StringIO(document.text).readline)
        yield from (token for token in tokens if token.type == tokenize.COMMENT)
