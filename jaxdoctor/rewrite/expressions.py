"""Rewrites expressions that may lie inside one another, keeping the text between them."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator

from jaxdoctor.report import Edit
from jaxdoctor.rewrite.basic import operand, replace
from jaxdoctor.source import syntax


class Rewriter:
    """`convert` gives a node's new text, or None to leave it. It calls `text` or `operand` for the node's parts."""

    def __init__(self, convert: Callable[[ast.AST, Rewriter], str | None]) -> None:
        self._convert = convert

    def edits(self, nodes: Iterable[ast.AST]) -> Iterator[Edit]:
        for node in nodes:
            new = self._convert(node, self) if isinstance(node, ast.expr | ast.stmt) else None
            yield from self.edits(ast.iter_child_nodes(node)) if new is None else [replace(node, new)]

    def text(self, node: ast.AST) -> str:
        return spliced(node, self.edits([node]))

    def inside(self, node: ast.AST) -> str:
        """The node's text, with only its parts converted."""
        return spliced(node, self.edits(ast.iter_child_nodes(node)))

    def operand(self, node: ast.AST) -> str:
        return self.text(node) if operand(node) == syntax.text(node) else f"({self.text(node)})"

    def arguments(self, call: ast.Call) -> str:
        return ", ".join(self.text(argument) for argument in (*call.args, *call.keywords))


def spliced(node: ast.AST, edits: Iterable[Edit]) -> str:
    """A node's text after edits that lie inside it."""
    document, span = syntax.document(node), syntax.span(node)
    pieces, done = [], span.start
    for edit in sorted(edits, key=lambda edit: edit.span.start):
        pieces += [document.text_at(document.span(done, edit.span.start)), edit.new]
        done = edit.span.end
    return "".join(pieces) + document.text_at(document.span(done, span.end))
