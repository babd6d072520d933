"""A scratch copy of the user's code, for a rewrite that is easier to make in several small steps than in one."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterable, Iterator

from jaxdoctor.report import Edit, Origin
from jaxdoctor.rewrite import basic, comments
from jaxdoctor.source import edits, parsing, syntax
from jaxdoctor.source.copies import Copy
from jaxdoctor.source.document import Document
from jaxdoctor.source.program import Program

FunctionMark = tuple[Origin, int, type[ast.AST]]
"""Stands for a function from one step to the next, as long as its first character is not replaced."""


class Draft(Copy):
    """After each `apply` the changed text is parsed anew, so a function must be found again through its `mark`."""

    def __init__(self, original: Program) -> None:
        super().__init__(original)
        # Each character's offset in the original text, or a negative number of its own if it is new.
        self._identities: dict[Origin, list[int]] = {}
        self._new_identity = itertools.count(-1, -1)

    def documents(self, containing: str = "") -> Iterator[Document]:
        found = {*super().documents(containing), *map(self._document, self._identities)}
        return (document for document in self.in_order(found) if containing in document.text)

    def mark(self, node: syntax.Function) -> FunctionMark:
        """A handle on a function of the current text, by which `function_at` finds it after later edits."""
        document = syntax.document(node)
        return document.origin, self._identities_of(document)[document.offset(syntax.span(node).start)], type(node)

    def function_at(self, mark: FunctionMark) -> syntax.Function:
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
        for origin in dict.fromkeys(edit.span.origin for edit in merged):
            document, own = self._document(origin), [edit for edit in merged if edit.span.origin == origin]
            own = list(basic.patch("", comments.rescued(document, own)).edits)
            identities = self._identities_of(document)
            for edit in reversed(own):
                stretch = slice(document.offset(edit.span.start), document.offset(edit.span.end))
                identities[stretch] = itertools.islice(self._new_identity, len(edit.new))
            text = edits.apply(document.text, own)
            if parsing.parse(text, cell=document.path is None) is None:
                raise basic.Decline("the code is laid out in a way that the edit does not fit")
            self._rewrite(document, text)

    def edits(self) -> list[Edit]:
        """All the steps so far, as edits of the original text."""
        found = []
        for origin, identities in self._identities.items():
            original, text = self.original.at(origin), self._document(origin).text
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
