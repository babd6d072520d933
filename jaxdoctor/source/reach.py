"""The part of the program that one fault reaches, so that the wait does not grow with the rest of it."""

from __future__ import annotations

import ast
import dataclasses
import os
from collections import deque
from collections.abc import Iterator, Mapping
from functools import cached_property

from jaxdoctor.evidence.core import Site
from jaxdoctor.report import Span
from jaxdoctor.source import names, syntax
from jaxdoctor.source.copies import Copy
from jaxdoctor.source.document import Document
from jaxdoctor.source.program import Program, program_of

# Of the cells and of the files that names lead to. Those that the evidence points at are not counted.
MOST_CELL_LINES, MOST_FILE_LINES = 3000, 1000
_SCALARS = (str, int, float, bool, type(None))
NEAREST_USES = 8  # of the cells that use a global, the first this many after its binding are read, and the last


class Reach(Copy):
    """A snapshot whose `documents` are only those that have to do with one run.

    Those are the documents that the evidence points at, the definitions that their names lead to, and the cells that
    use the same globals. A name can still be followed anywhere, and the file that it leads to is read then.
    """

    def __init__(self, program: Program, cell: Document | None, evidence: object = ()) -> None:
        """`evidence` is plain data with Sites or Spans in it, such as Evidence or findings."""
        super().__init__(program)
        self.changed: dict[str, str] = {}
        """The paths, by name, of the modules met so far that were edited and not reloaded. Their text is withheld."""
        self._cell = cell
        self._places = list(_places_in(evidence))
        self._digests: dict[str, set[int]] = {}
        for site in self._places:
            if isinstance(site, Site) and site.digest is not None:
                self._digests.setdefault(os.path.abspath(site.filename), set()).add(site.digest)
        program.note_imports()
        for path in self._digests.keys() & self._module_names.keys():
            self.file(path)

    @property
    def watched(self) -> Document | None:
        """This program's copy of the cell or script that ran."""
        return self._copy_of(self._cell) if self._cell else None

    def documents(self, containing: str = "") -> Iterator[Document]:
        """A reached global's name also brings all that use it, since a patch must keep every one of them working."""
        found = dict.fromkeys(self._walk.documents)
        for home in self._walk.homes.get(containing, ()):
            found.update(
                dict.fromkeys([*self.users(home, containing), *(() if home.path else self.binders(containing))])
            )
        if containing.isidentifier():  # an instance may have outlived the names that led to its class
            found.update(dict.fromkeys(cell for cell in self.cells if f"class {containing}" in cell.text))
        return (document for document in self.in_order(found) if containing in document.text)

    def _read(self, path: str) -> Document | None:
        if path in self._module_names and self.original.is_outdated(path, self._digests.get(path, ())):
            self.changed[self._module_names[path]] = path
            return None
        return super()._read(path)

    @cached_property
    def _walk(self) -> _Walk:
        pointed_at = [statement for place in dict.fromkeys(self._places) for statement in self._statements_at(place)]
        return _Walk([*pointed_at, *(self.watched.tree.body if self.watched else ())])

    def _statements_at(self, place: Site | Span) -> Iterator[ast.stmt]:
        if isinstance(place, Site):
            lines = list(self.lines_of(place))
        else:
            lines = [(document, place.line)] if (document := self.at(place.origin)) else []
        for document, line in lines:
            # An edit may have moved the line to a gap, and then the statement below stands for it.
            yield from [node for node in document.tree.body if line <= (node.end_lineno or 0)][:1]


class _Walk:
    """Goes from top-level statements to those that they depend on, nearest first."""

    def __init__(self, start: list[ast.stmt]) -> None:
        self.documents = dict.fromkeys(map(syntax.document, start))
        self.homes: dict[str, dict[Document, None]] = {}  # for each global that was reached, where it is bound
        self._cell_lines = self._file_lines = 0
        # With each statement, whether the run depends on it. If not, it merely uses the same globals.
        self._pending = deque((statement, True) for statement in start)
        visited: dict[ast.stmt, bool] = {}
        while self._pending and self._cell_lines < MOST_CELL_LINES:
            statement, is_needed = self._pending.popleft()
            if statement not in visited or (is_needed and not visited[statement]):
                visited[statement] = is_needed
                self._visit(statement, is_needed)

    def _visit(self, statement: ast.stmt, is_needed: bool) -> None:
        # A function that uses a needed global does so wherever it is called.
        has_uses = is_needed or isinstance(statement, ast.FunctionDef | ast.ClassDef)
        for node in ast.walk(statement):
            if _is_read(node):
                for binding in _globals_behind(node):
                    self._add(binding, is_needed)
                if is_needed and self._file_lines < MOST_FILE_LINES and (imported := names.in_user_module(node)):
                    self._add(imported, is_needed)
            if has_uses and (name := _global_bound_by(node)):
                self._add_uses(name, syntax.document(node))

    def _add(self, node: ast.AST, is_needed: bool) -> None:
        if (document := syntax.document(node)) not in self.documents:
            self.documents[document] = None
            if document.path:
                self._file_lines += len(document.lines)
            else:
                self._cell_lines += len(document.lines)
        self._pending.append((syntax.top_level(node), is_needed))

    def _add_uses(self, name: str, home: Document) -> None:
        """Another statement may wrap a function, register a class or change an object."""
        if home in self.homes.setdefault(name, {}):
            return
        self.homes[name][home] = None
        if home.path:
            return
        cells = list(program_of(home).users(home, name))
        first = sum((cell.cell or 0) < (home.cell or 0) for cell in cells)
        for cell in dict.fromkeys([*cells[first : first + NEAREST_USES], *cells[-NEAREST_USES:]]):
            for use in cell.mentions(name):
                if isinstance(use, ast.Name) and names.scope_of(name, use) is None:
                    self._add(use, is_needed=False)


def _is_read(node: ast.AST) -> bool:
    if not isinstance(node, ast.Name | ast.Attribute):
        return False
    return isinstance(node.ctx, ast.Load) or isinstance(syntax.parent(node), ast.AugAssign)


def _globals_behind(node: ast.AST) -> Iterator[ast.AST]:
    """The bindings of the global that a name reads, in the cell or file that gave it its value, and in the latest."""
    if isinstance(node, ast.Name) and names.scope_of(node.id, node) is None:
        for found in dict.fromkeys(filter(None, [names.definition(node), names.last_binding(node.id, node)])):
            yield from names.bindings_in(syntax.document(found).tree, node.id)


def _global_bound_by(node: ast.AST) -> str | None:
    """The global that a node binds. Imports do not count, or `jax` would link every cell to every other."""
    name = None if isinstance(node, ast.alias) else names.bound_name(node)
    return name if name and node in names.bindings_in(syntax.document(node).tree, name) else None


def _places_in(evidence: object) -> Iterator[Site | Span]:
    pending = [evidence]
    while pending:
        value = pending.pop()
        if type(value) in _SCALARS:
            continue
        if isinstance(value, Site | Span):
            yield value
        elif isinstance(value, tuple | list | set | frozenset):
            pending += value
        elif isinstance(value, Mapping):
            pending += value.items()
        elif dataclasses.is_dataclass(value):
            pending += (getattr(value, field.name) for field in dataclasses.fields(value))
