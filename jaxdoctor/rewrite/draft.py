"""A scratch copy of the user's code, for a rewrite that is easier to make in several small steps than in one."""

from __future__ import annotations

import ast
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

from jaxdoctor.report import Edit, Origin
from jaxdoctor.rewrite import basic, comments
from jaxdoctor.source import edits, parsing, syntax
from jaxdoctor.source.document import Document
from jaxdoctor.source.program import Program

Answer = TypeVar("Answer")
Mark = tuple[Origin, int, type[ast.AST]]
"""Stands for a function from one step to the next, as long as its first character is not replaced."""


class Draft(Program):
    """After each `apply` the changed text is parsed anew, so a function must be found again through its `mark`."""

    def __init__(self, original: Program) -> None:
        super().__init__()
        self._original = original
        self.cells = self.history = [replace(cell, program=self) for cell in original.cells]
        self._copies = {each.path: replace(each, program=self) for each in original.documents() if each.path}
        # Each character's offset in the original text, or a negative number of its own if it is new.
        self._identities: dict[Origin, list[int]] = {}
        self.answers: dict[tuple[object, ast.AST], Any] = {}  # see `per_step`
        self._new_identity = itertools.count(-1, -1)

    def file(self, filename: str) -> Document | None:
        return self._copies.get(filename)

    def documents(self, containing: str = "") -> Iterator[Document]:
        return (each for each in (*self._copies.values(), *self.cells) if containing in each.text)

    def mark(self, node: syntax.Function) -> Mark:
        """For a function of the current text, which before the first step is the original's too."""
        document = syntax.document(node)
        return document.origin, self._identities_of(document)[document.offset(syntax.span(node).start)], type(node)

    def function_at(self, mark: Mark) -> syntax.Function:
        origin, identity, kind = mark
        document = self._document(origin)
        identities = self._identities_of(document)
        start = document.position(identities.index(identity)) if identity in identities else None
        for node in document.nodes:
            if isinstance(node, syntax.Function) and type(node) is kind and syntax.span(node).start == start:
                return node
        raise basic.Decline("an earlier step rewrote this code")

    def apply(self, changes: Iterable[Edit]) -> None:
        merged = basic.patch("", changes).edits
        self.answers.clear()
        for origin in dict.fromkeys(edit.span.origin for edit in merged):
            document, own = self._document(origin), [edit for edit in merged if edit.span.origin == origin]
            own = list(basic.patch("", comments.rescued(document, own)).edits)
            identities = self._identities_of(document)
            for edit in reversed(own):
                stretch = slice(document.offset(edit.span.start), document.offset(edit.span.end))
                identities[stretch] = itertools.islice(self._new_identity, len(edit.new))
            changed = replace(document, text=edits.apply(document.text, own))
            if parsing.parse(changed.text, cell=changed.path is None) is None:
                raise basic.Decline("the code is laid out in a way that the edit does not fit")
            if changed.path:
                self._copies[changed.path] = changed
            else:
                self.cells[self.cells.index(document)] = changed

    def edits(self) -> list[Edit]:
        """All the steps so far, as edits of the original text."""
        found = []
        for origin, identities in self._identities.items():
            original, text = self._original.at(origin), self._document(origin).text
            assert original is not None
            kept = [(old, new) for new, old in enumerate(identities) if old >= 0]
            for (old, new), (next_old, next_new) in itertools.pairwise(
                [(-1, -1), *kept, (len(original.text), len(text))]
            ):
                if original.text[old + 1 : next_old] != text[new + 1 : next_new]:
                    span = original.span(original.position(old + 1), original.position(next_old))
                    found.append(basic.replace_span(original, span, text[new + 1 : next_new]))
        return found

    def _document(self, origin: Origin) -> Document:
        document = self.at(origin)
        if document is None:
            raise basic.Decline("the text is gone")
        return document

    def _identities_of(self, document: Document) -> list[int]:
        return self._identities.setdefault(document.origin, list(range(len(document.text))))


def per_step(question: Callable[[syntax.Node], Answer]) -> Callable[[syntax.Node], Answer]:
    """Remembers what a function says of a draft's node until the draft changes."""

    @functools.wraps(question)
    def ask(node: syntax.Node) -> Answer:
        program = syntax.program(node)
        answers = program.answers if isinstance(program, Draft) else {}
        if (question, node) not in answers:
            answers[question, node] = question(node)
        answer: Answer = answers[question, node]
        return answer

    return ask
