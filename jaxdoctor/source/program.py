"""All of the user's code that has run: the cells in order, and the modules that they imported."""

from __future__ import annotations

import ast
import functools
import linecache
import os
import tokenize
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, TypeVar, cast

from jaxdoctor.evidence.core import Site
from jaxdoctor.report import Origin
from jaxdoctor.source import autoreload, parsing, positions, syntax
from jaxdoctor.source.document import Document
from jaxdoctor.source.modules import Modules, Stamp, stamp_of

Answer = TypeVar("Answer")


class Program:
    answers: dict[object, Any] | None = None
    """The cache of `remembered`. Only a snapshot has one."""

    def __init__(self) -> None:
        self.history: list[Document] = []  # every run of a cell
        self.cells: list[Document] = []  # the latest run of each cell, in the order they ran
        self._by_filename: dict[str, Document] = {}
        self._seen_cells: set[str | None] = set()  # their ids and bodies
        self._files: dict[str, tuple[Stamp, Document]] = {}
        self._modules = Modules()

    @property
    def live(self) -> Program:
        """The program that the kernel adds cells to. This one may be a snapshot of it."""
        return self

    def add_cell(self, count: int, text: str, filename: str, cell_id: str | None = None) -> Document:
        cell = Document(self, text.replace("\r\n", "\n"), filename, cell=count, cell_id=cell_id)
        may_repeat = cell.body in self._seen_cells or (cell_id and cell_id in self._seen_cells)
        replaced = [earlier for earlier in self.cells if is_same_cell(earlier, cell)] if may_repeat else []
        for earlier in replaced:
            earlier.forget_syntax()
        kept = [earlier for earlier in self.cells if earlier not in replaced] if replaced else self.cells
        self.cells = [*kept, cell]
        self.history.append(cell)
        self._by_filename[filename] = cell
        self._seen_cells |= {cell_id, cell.body}
        return cell

    def file(self, filename: str) -> Document | None:
        """The file as it is now, or None if it cannot be read."""
        path = os.path.abspath(filename)
        if (stamp := stamp_of(path)) is None:
            return None
        if path not in self._files or self._files[path][0] != stamp:
            try:
                with tokenize.open(path) as stream:
                    self._files[path] = stamp, Document(self, stream.read(), filename, path=path)
            except (OSError, SyntaxError, UnicodeError):
                return None
        document = self._files[path][1]
        self._modules.note_text(path, stamp, document.text)
        if document.module is None:
            document.module = next((name for name, file in self.module_paths().items() if file == path), None)
        return document

    def module(self, name: str) -> Document | None:
        """The file of one of the user's imported modules."""
        path = self.module_paths().get(name)
        return self.file(path) if path else None

    def module_paths(self) -> dict[str, str]:
        """The paths of the user's imported modules, by name. No file is read."""
        return self._modules.paths()

    def note_imports(self) -> None:
        """Call it after each cell, so that a later edit of a module that the cell imported is noticed."""
        self._modules.note_imports()

    def has_changed(self, site: Site) -> bool:
        """Whether a site lies in a module whose file no longer holds that code."""
        return os.path.abspath(site.filename) in self.module_paths().values() and self.node(site) is None

    def is_outdated(self, path: str, running: Collection[int] = ()) -> bool:
        """Whether a module's file no longer holds the code that runs. `running` has the digests of Sites in it."""
        file = self.file(path)
        if file is None or autoreload.is_up_to_date(file.module or "", path):
            return file is None
        return self._modules.is_outdated(path, file.text, frozenset(running))

    def documents(self, containing: str = "") -> Iterator[Document]:
        """The user's files, then the current cells. It reads every file, which a `Reach` does not."""
        paths = dict.fromkeys([*self.module_paths().values(), *self._files])
        files = (document for path in paths if (document := self.file(path)))
        return (document for document in (*files, *self.cells) if containing in document.text)

    def nodes(self, kind: type[syntax.Node], containing: str = "") -> Iterator[syntax.Node]:
        """All the nodes of one class in `documents`, in the order of the text."""
        return (node for document in self.documents(containing) for node in document.nodes if isinstance(node, kind))

    def binders(self, name: str) -> Iterator[Document]:
        """The cells that may bind a global, the last first. None is parsed to tell."""
        return (cell for cell in reversed(self.cells) if cell.vocabulary.binds(name))

    def users(self, home: Document, name: str) -> Iterator[Document]:
        """The cells and files that may use one of a document's globals, itself included. None is parsed to tell."""
        if not home.path:
            return (cell for cell in self.cells if cell.vocabulary.uses(name))
        files = filter(None, map(self.file, self._importers(home, name)))
        return (document for document in (*files, *self.cells) if name in document.vocabulary.words)

    def in_order(self, documents: Collection[Document]) -> list[Document]:
        """Sorts documents into the order of `documents`."""
        rank = {path: index for index, path in enumerate(self.module_paths().values())}
        files = sorted((file for file in documents if file.path), key=lambda file: rank.get(file.path or "", len(rank)))
        return [*files, *(cell for cell in self.cells if cell in documents)]

    def _importers(self, home: Document, name: str) -> Iterator[str]:
        """The paths of a file, and of those that spell both its module's name and one of its globals."""
        module = (home.module or "").rpartition(".")[2]
        is_package = home.filename.endswith("__init__.py")  # `from . import name` does not spell it
        yield home.path or ""
        for path in dict.fromkeys(self.module_paths().values()) if module else ():
            text = self._text_of(path) if path != home.path else ""
            if name in text and (module in text or is_package):
                yield path

    def _text_of(self, path: str) -> str:
        return file.text if (file := self.file(path)) else ""

    def at(self, origin: Origin) -> Document | None:
        count, path = origin
        return self.file(path) if path else next((cell for cell in reversed(self.history) if cell.cell == count), None)

    def node(self, site: Site) -> ast.AST | None:
        """The expression or statement that a site stands for. None if the text is gone or has changed."""
        site = self._after_autoreload(site)
        for document, line, shift in self._lines(site, site.line):
            found = positions.node_at(document, site, line, shift)
            if found is not None and positions.is_in_function(found, site):
                return found
        return None

    def function(self, site: Site | None) -> syntax.Function | None:
        """The `def` or `lambda` that a site lies in."""
        if site is None:
            return None
        name, site = site.function.rpartition(".")[2], self._after_autoreload(site)
        for document, line, _ in self._lines(site, site.first_line):
            found = [
                node
                for node in document.nodes
                if isinstance(node, syntax.Function) and syntax.name(node) == name and syntax.first_line(node) == line
            ]
            if len(found) > 1 and site.constant is not None:
                found = [node for node in found if positions.returned_constant(node) == site.constant]
            elif len(found) > 1 and (inner := self.node(site)) is not None:  # lambdas that share a line
                around = (node for node in (inner, *syntax.ancestors(inner)) if isinstance(node, syntax.Function))
                found = [node for node in around if node in found and node is not inner] or found
            if found:
                return found[0]
        return None

    def lines_of(self, site: Site) -> Iterable[tuple[Document, int]]:
        """Where in the user's text a site's line may stand."""
        site = self._after_autoreload(site)
        return [(document, line) for document, line, _ in self._lines(site, site.line)]

    def _after_autoreload(self, site: Site) -> Site:
        is_file = autoreload.may_have_moved(site) and site.filename not in self._by_filename
        return autoreload.in_file(site, file) if is_file and (file := self.file(site.filename)) else site

    def _lines(self, site: Site, line: int) -> Iterator[tuple[Document, int, int]]:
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
            same = is_same_cell(cell, current) if cell else ran[line - 1] in current.lines
            if same and (place := positions.align(ran, current.lines, line)):
                yield current, *place


def program_of(part: ast.AST | Document) -> Program:
    """The program that a node or a document belongs to."""
    return cast(Program, (part if isinstance(part, Document) else syntax.document(part)).owner)


def remembered(question: Callable[[syntax.Node], Answer]) -> Callable[[syntax.Node], Answer]:
    """Caches a function of a node, where the node's program is a snapshot. Callers must not mutate the result."""

    @functools.wraps(question)
    def ask(node: syntax.Node) -> Answer:
        answers = program_of(node).answers if "_document" in vars(node) else None  # an operator is no one's
        if answers is None:
            return question(node)
        if (question, node) not in answers:
            answers[question, node] = question(node)
        answer: Answer = answers[question, node]
        return answer

    return ask


def is_same_cell(earlier: Document, later: Document) -> bool:
    if earlier.cell_id and later.cell_id:
        return earlier.cell_id == later.cell_id
    return earlier.body == later.body
