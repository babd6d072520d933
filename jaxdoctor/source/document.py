"""One cell or file."""

from __future__ import annotations

import ast
import copy
import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter

from jaxdoctor.report import Origin, Span
from jaxdoctor.source import parsing
from jaxdoctor.source.vocabulary import Vocabulary, vocabulary_of


@dataclass(eq=False)
class Document:
    owner: object = field(repr=False)  # its Program: see `program_of`
    text: str  # as the user sees it, with "\n" line ends
    filename: str  # as its code objects spell it
    cell: int | None = None
    path: str | None = None
    cell_id: str | None = None
    module: str | None = None  # the name that a file is imported by
    failed: bool = False  # the cell is known to have raised

    @property
    def origin(self) -> Origin:
        return self.cell, self.path

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def body(self) -> str:
        """The text without its cell magics, by which two runs of one cell are recognised."""
        return "\n".join(self.lines[parsing.header_length(self.text) :]).strip()

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.text.encode(errors="replace")).hexdigest()

    @cached_property
    def tree(self) -> ast.Module:
        """The syntax tree, empty if the text is not Python. Its nodes know their parent, function and document."""
        tree = parsing.parse(self.text, cell=self.path is None) or ast.Module(body=[], type_ignores=[])
        vars(tree).update(_parent=None, _function=None, _document=self)
        nodes: list[ast.AST] = [tree]
        for node in nodes:
            is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)
            for name, value in ast.iter_fields(node):
                for child in value if isinstance(value, list) else (value,):
                    # Operators and contexts are shared between trees.
                    if isinstance(child, ast.AST) and (child._fields or child._attributes):
                        function = node if is_function and name == "body" else vars(node)["_function"]
                        vars(child).update(_parent=node, _function=function, _document=self)
                        nodes.append(child)
        vars(tree)["_nodes"] = nodes
        return tree

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """Every node that has a position, in the order of the text."""
        placed = (node for node in vars(self.tree)["_nodes"] if node._attributes)
        return sorted(placed, key=attrgetter("lineno", "col_offset"))

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return vocabulary_of(self.text if self.path else self.body)

    def mentions(self, name: str) -> list[ast.AST]:
        """The variables, attributes and imports that spell a name, in the order of the text."""
        return self._mentions.get(name, [])

    @cached_property
    def _mentions(self) -> dict[str, list[ast.AST]]:
        found: dict[str, list[ast.AST]] = {}
        for node in self.nodes:
            match node:
                case ast.Name(id=name) | ast.Attribute(attr=name) | ast.alias(name=name):
                    found.setdefault(name, []).append(node)
        return found

    def copy_for(self, owner: object) -> Document:
        """A copy for another program. It needs its own tree, since each node points back to its document."""
        other = copy.copy(self)
        other.forget_syntax()
        other.owner = owner
        return other

    def forget_syntax(self) -> None:
        """Drops the cached tree, so that a cell which runs a thousand times does not keep a thousand."""
        for name in ("tree", "nodes", "lines", "_mentions"):
            vars(self).pop(name, None)

    def span(self, start: tuple[int, int], end: tuple[int, int]) -> Span:
        return Span(self.cell, self.path, *start, *end)

    def column(self, line: int, byte_offset: int) -> int:
        """The code-point column of one of the interpreter's UTF-8 offsets."""
        text = self.lines[line - 1]
        return byte_offset if text.isascii() else len(text.encode()[:byte_offset].decode(errors="ignore"))

    def offset(self, position: tuple[int, int]) -> int:
        line, column = position
        return sum(len(above) + 1 for above in self.lines[: line - 1]) + column

    def position(self, offset: int) -> tuple[int, int]:
        return self.text.count("\n", 0, offset) + 1, offset - self.text.rfind("\n", 0, offset) - 1

    def text_at(self, span: Span) -> str:
        return self.text[self.offset(span.start) : self.offset(span.end)]
