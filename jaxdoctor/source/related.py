"""Finds the statements of other cells that share names with the watched cell, and parses no other cell."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import TypeVar

from jaxdoctor.source import footprint, names, syntax
from jaxdoctor.source.document import Document

Item = TypeVar("Item", bound=Hashable)


class Related:
    before: list[ast.stmt]  # in an order that can run
    after: list[ast.stmt]

    def __init__(self, watched: Document, patched: Mapping[Document, Document]) -> None:
        self.outdated: set[Document] = set()  # earlier texts of edited cells, which made a value that is still used
        self._program, self._watched = watched.program, patched.get(watched, watched)
        others = [] if watched.path else [cell for cell in self._program.cells if cell.body != watched.body]
        self._cells = [patched.get(cell, cell) for cell in others]
        bodies = {cell.body for cell in (*others, watched)}
        self._earlier_texts = [cell for cell in self._program.history if others and cell.body not in bodies]
        self._found: set[ast.stmt] = set()
        self._names: set[str] = set()
        self._spread([*self._watched.tree.body, *self._settings(), *self._imports_of_the_users()])
        self._spread(node for cell in patched.values() for node in cell.tree.body)
        while givers := self._outdated_givers():
            self._spread(givers)
        self.before, self.after = self._ordered()

    def _spread(self, statements: Iterable[ast.stmt]) -> None:
        pending = list(statements)
        while pending:
            if (node := pending.pop()) not in self._found:
                self._found.add(node)
                for name in _mentions(node) - self._names:
                    self._names.add(name)
                    pending += self._statements_about(name)

    def _statements_about(self, name: str) -> list[ast.stmt]:
        """Nearly every cell uses `jnp` and `len`, so only the statements that set such a name count."""
        cells = [cell for cell in self._cells if name in cell.vocabulary.words]
        binders = [node for cell in cells if cell.vocabulary.binds(name) for node in _binders(cell, name)]
        own = _binders(self._watched, name)
        if all(map(self._imports_library, (*binders, *own))) and (binders or own or hasattr(builtins, name)):
            store = re.compile(rf"\b{re.escape(name)}[.\[][^\s(]*\s*=[^=]")
            candidates = (node for cell in cells if store.search(cell.text) for node in cell.tree.body)
            return binders + [node for node in candidates if name in _now(node).stores]
        users = (node for cell in cells if cell.vocabulary.uses(name) for node in cell.tree.body)
        return binders + [node for node in users if name in _mentions(node)]

    def _settings(self) -> Iterator[ast.stmt]:
        for cell in self._cells:
            if footprint.MAY_HOLD_SETTING.search(cell.text):
                yield from filter(footprint.is_setting, cell.tree.body)

    def _imports_of_the_users(self) -> Iterator[ast.stmt]:
        """One module may read what a cell sets in another, which no shared name gives away."""
        packages = {name.partition(".")[0] for name in self._program.module_paths()}
        for cell in self._cells:
            if "import" in cell.vocabulary.words and not packages.isdisjoint(cell.vocabulary.words):
                yield from (node for node in cell.tree.body if _is_import(node) and not self._imports_library(node))

    def _imports_library(self, node: ast.stmt) -> bool:
        if not isinstance(node, ast.Import | ast.ImportFrom):
            return False
        modules = self._program.module_paths()
        sources = (alias.name if isinstance(node, ast.Import) else names.imported_name(alias) for alias in node.names)
        return not any(source in modules or source.rpartition(".")[0] in modules for source in sources)

    def _outdated_givers(self) -> list[ast.stmt]:
        """The statements of edited-away texts that bound a name which no present text binds before its use."""
        if not self._earlier_texts:
            return []
        givers: list[ast.stmt] = []
        first_bound: dict[str, tuple[int, int, int]] = {}
        for node in sorted(self._found, key=_time):
            for name in _now(node).binds - _now(node).needs:
                first_bound.setdefault(name, _time(node))
        end = (self._watched.cell or 0) + 1, 0, 0
        for node in self._found:
            now, later = footprint.footprints(node, "")
            for name, time in {**dict.fromkeys(later.reads, end), **dict.fromkeys(now.needs, _time(node))}.items():
                if time <= end and not first_bound.get(name, end) < time and not hasattr(builtins, name):
                    givers += self._last_givers(name, time[0])
        self.outdated |= set(map(syntax.document, givers))
        return [node for node in givers if node not in self._found]

    def _last_givers(self, name: str, count: int) -> list[ast.stmt]:
        for cell in reversed(self._earlier_texts):
            if (cell.cell or 0) <= count and name in cell.vocabulary.words and cell.vocabulary.binds(name):
                binders = _binders(cell, name)
                present = (node for node in self._found if name in _now(node).binds and node not in binders)
                if {ast.dump(node) for node in binders} <= {ast.dump(node) for node in present}:
                    return []  # the edit left these statements as they were
                if any(name not in _now(node).needs for node in binders):
                    return [node for node in cell.tree.body if name in _now(node).binds | _now(node).stores]
        return []

    def _ordered(self) -> tuple[list[ast.stmt], list[ast.stmt]]:
        """A cell that was run again stands last in the history, though others need what it first defined."""
        statements: dict[Document, list[ast.stmt]] = {self._watched: []}
        first_binder: dict[str, Document] = {}
        for node in sorted(self._found, key=_time):
            statements.setdefault(cell := syntax.document(node), []).append(node)
            for name in _now(node).binds - _now(node).needs if cell is not self._watched else ():
                first_binder.setdefault(name, cell)

        def givers(cell: Document) -> list[Document]:
            prints = [_now(node) for node in statements[cell]]
            needed = {name for now in prints for name in now.reads} - {name for now in prints for name in now.binds}
            return [first_binder[name] for name in sorted(needed) if name in first_binder]

        earlier = [cell for cell in statements if (cell.cell or 0) < (self._watched.cell or 0)]
        placed = dependencies_first([*earlier, self._watched], givers)
        unplaced = statements.keys() - placed
        before = [node for cell in placed[:-1] for node in statements[cell]]
        return before, [node for cell in statements if cell in unplaced for node in statements[cell]]


def dependencies_first(items: Iterable[Item], dependencies: Callable[[Item], Iterable[Item]]) -> list[Item]:
    """The items in their order, but each after those that it depends on. A cycle is cut where it is met."""
    ordered: list[Item] = []
    started: set[Item] = set()

    def place(item: Item) -> None:
        if item not in started:
            started.add(item)
            for dependency in dependencies(item):
                place(dependency)
            ordered.append(item)

    for item in items:
        place(item)
    return ordered


def _now(node: ast.stmt) -> footprint.Footprint:
    return footprint.footprints(node, "")[0]


def _mentions(node: ast.stmt) -> set[str]:
    return {name for part in footprint.footprints(node, "") for name in part.binds | part.reads | part.stores}


def _binders(cell: Document, name: str) -> list[ast.stmt]:
    return [node for node in cell.tree.body if name in _now(node).binds]


def _is_import(node: ast.stmt) -> bool:
    return isinstance(node, ast.Import | ast.ImportFrom)


def _time(node: ast.stmt) -> tuple[int, int, int]:
    return syntax.document(node).cell or 0, node.lineno, node.col_offset
