"""All of the user's code that has run: the cells in order, and the modules that they imported."""

from __future__ import annotations

import ast
import difflib
import linecache
import os
import sys
import tokenize
from collections.abc import Iterator
from types import ModuleType

from jaxdoctor.evidence.core import Site
from jaxdoctor.report import Origin
from jaxdoctor.source import autoreload, parsing, syntax
from jaxdoctor.source.document import Document
from jaxdoctor.source.ownership import is_user_file


class Program:
    def __init__(self) -> None:
        self.history: list[Document] = []  # every run of a cell
        self.cells: list[Document] = []  # the latest run of each cell, in the order they ran
        self._by_filename: dict[str, Document] = {}
        self._files: dict[str, tuple[tuple[int, int], Document]] = {}
        self._module_files: tuple[int, dict[str, str]] = (0, {})

    def add_cell(self, count: int, text: str, filename: str, cell_id: str | None = None) -> Document:
        cell = Document(self, text.replace("\r\n", "\n"), filename, cell=count, cell_id=cell_id)
        replaced = [earlier for earlier in self.cells if _is_same_cell(earlier, cell)]
        for earlier in replaced:
            earlier.forget_syntax()
        self.cells = [earlier for earlier in self.cells if earlier not in replaced] + [cell]
        self.history.append(cell)
        self._by_filename[filename] = cell
        return cell

    def file(self, filename: str) -> Document | None:
        """The file as it is now, or None if it cannot be read."""
        path = os.path.abspath(filename)
        try:
            status = os.stat(path)
            stamp = (status.st_mtime_ns, status.st_size)
            if path not in self._files or self._files[path][0] != stamp:
                with tokenize.open(path) as stream:
                    self._files[path] = stamp, Document(self, stream.read(), filename, path=path)
        except (OSError, SyntaxError, UnicodeError):
            return None
        document = self._files[path][1]
        document.module = next((name for name, file in self._modules().items() if file == path), None)
        return document

    def module(self, name: str) -> Document | None:
        """The file of one of the user's imported modules."""
        path = self._modules().get(name)
        return self.file(path) if path else None

    def documents(self, containing: str = "") -> Iterator[Document]:
        """The user's files, then the current cells. `containing` spares parsing those that lack a word."""
        paths = dict.fromkeys([*self._modules().values(), *self._files])
        files = (document for path in paths if (document := self.file(path)))
        return (document for document in (*files, *self.cells) if containing in document.text)

    def nodes(self, kind: type[syntax.Node], containing: str = "") -> Iterator[syntax.Node]:
        """All of one kind in those documents, in the order of the text."""
        return (node for each in self.documents(containing) for node in each.nodes if isinstance(node, kind))

    def at(self, origin: Origin) -> Document | None:
        count, path = origin
        return self.file(path) if path else next((cell for cell in reversed(self.history) if cell.cell == count), None)

    def node(self, site: Site) -> ast.AST | None:
        """The expression or statement that a site stands for. None if the text is gone or has changed."""
        site = self._after_autoreload(site)
        for document, line, shift in self._places(site, site.line):
            found = _node_at(document, site, line, shift)
            if found is not None and _is_in_function(found, site):
                return found
        return None

    def function(self, site: Site | None) -> syntax.Function | None:
        """The `def` or `lambda` that a site lies in."""
        if site is None:
            return None
        name, site = site.function.rpartition(".")[2], self._after_autoreload(site)
        for document, line, _ in self._places(site, site.first_line):
            found = [
                node
                for node in document.nodes
                if isinstance(node, syntax.Function) and syntax.name(node) == name and syntax.first_line(node) == line
            ]
            if len(found) > 1 and site.constant is not None:
                found = [node for node in found if _returned_constant(node) == site.constant]
            elif len(found) > 1 and (inner := self.node(site)) is not None:  # lambdas that share a line
                around = (each for each in (inner, *syntax.ancestors(inner)) if isinstance(each, syntax.Function))
                found = [node for node in around if node in found and node is not inner] or found
            if found:
                return found[0]
        return None

    def has_changed(self, site: Site) -> bool:
        """Whether a site lies in a module whose file no longer holds that code."""
        return os.path.abspath(site.filename) in self._modules().values() and self.node(site) is None

    def _after_autoreload(self, site: Site) -> Site:
        is_file = autoreload.may_have_moved(site) and site.filename not in self._by_filename
        return autoreload.in_file(site, file) if is_file and (file := self.file(site.filename)) else site

    def _places(self, site: Site, line: int) -> Iterator[tuple[Document, int, int]]:
        """Where a line of compiled code may stand in the user's text: (document, line, column shift)."""
        cell = self._by_filename.get(site.filename)
        if cell is None and (file := self.file(site.filename)):
            yield file, line, 0
            return
        if site.filename.startswith("<timed "):  # `%%time` compiles its body under one name for all cells
            for cell in reversed(self.cells):
                if "%%time" in cell.text:
                    yield cell, line + parsing.header_length(cell.text), 0
            return
        ran = [text.rstrip("\n") for text in linecache.getlines(site.filename)] or (cell.lines if cell else [])
        if not 0 < line <= len(ran):
            return
        # A cell that ran again stands for its earlier runs. `%%capture` runs its body under a name that no cell has.
        for current in reversed(self.cells):
            same = _is_same_cell(cell, current) if cell else ran[line - 1] in current.lines
            if same and (place := _align(ran, current.lines, line)):
                yield current, *place

    def _modules(self) -> dict[str, str]:
        if self._module_files[0] != len(sys.modules) or not all(map(sys.modules.get, self._module_files[1])):
            files = {
                name: os.path.abspath(file)
                for name, module in list(sys.modules.items())
                if type(module) is ModuleType
                and isinstance(file := vars(module).get("__file__"), str)
                and file.endswith(".py")
                and is_user_file(file)
            }
            self._module_files = len(sys.modules), files
        return self._module_files[1]


def _is_same_cell(earlier: Document, later: Document) -> bool:
    if earlier.cell_id and later.cell_id:
        return earlier.cell_id == later.cell_id
    return earlier.body == later.body


def _align(ran: list[str], shown: list[str], line: int) -> tuple[int, int] | None:
    """IPython drops blank lines and indentation, and rewrites its own lines, before it compiles a cell."""
    matcher = difflib.SequenceMatcher(None, [s.strip() for s in ran], [s.strip() for s in shown], autojunk=False)
    for tag, start, end, shown_start, shown_end in matcher.get_opcodes():
        if start < line <= end and (
            tag == "equal" or (end - start == shown_end - shown_start and _is_magic(ran[line - 1]))
        ):
            found = shown_start + line - start
            return found, _indent(shown[found - 1]) - _indent(ran[line - 1])
    return None


def _returned_constant(function: syntax.Function) -> str | None:
    try:
        return repr(ast.literal_eval(function.body)) if isinstance(function, ast.Lambda) else None
    except (ValueError, TypeError):
        return None


def _is_magic(line: str) -> bool:
    return "get_ipython()" in line


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _node_at(document: Document, site: Site, line: int, shift: int) -> ast.AST | None:
    end_line = line + site.end_line - site.line
    if site.column is not None and site.end_column is not None:
        start, end = (line, site.column + shift), (end_line, site.end_column + shift)
        # Not always an exact match: a method call on a line of its own starts at the method's name.
        around = [node for node in document.nodes if syntax.encloses(node, start, end)]
        if around:
            found = max(around, key=lambda node: sum(1 for _ in syntax.ancestors(node)))
            later = document.nodes[document.nodes.index(found) + 1 :] if site.next_name else []
            loads = (node for node in later if isinstance(node, ast.Name) and node.id == site.next_name)
            return next((node for node in loads if node.lineno == line), found)
    on_line = [node for node in document.nodes if isinstance(node, ast.stmt) and node.lineno == line]
    return on_line[-1] if on_line else None


def _is_in_function(node: ast.AST, site: Site) -> bool:
    """Guards against a file that was edited after it was imported, and tells `%%time` cells apart."""
    name = site.function.rpartition(".")[2]
    if name.startswith("<") and name != "<lambda>":
        return True
    scopes = (each for each in (node, *syntax.ancestors(node)) if isinstance(each, syntax.Function | ast.ClassDef))
    is_file = syntax.document(node).path is not None
    return any(
        syntax.name(scope) == name and not (is_file and syntax.first_line(scope) != site.first_line) for scope in scopes
    )
