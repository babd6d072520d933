"""A snapshot of the program. It does not change while the kernel goes on, so analyses of it can be cached."""

from __future__ import annotations

import functools
import os
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from jaxdoctor.source.document import Document
from jaxdoctor.source.program import Program


class Copy(Program):
    """Another program as it stands now, with syntax trees of its own. A file is copied when it is first asked for."""

    answers: dict[object, Any]

    def __init__(self, original: Program) -> None:
        self.original = original
        self.answers = {}
        self._ran, self._current = list(original.history), list(original.cells)
        self._paths = original.module_paths()
        self._module_names = {path: name for name, path in reversed(self._paths.items())}
        self._cell_copies: dict[Document, Document] = {}
        self._file_copies: dict[str, Document | None] = {}
        self._texts: dict[str, str] = {}  # of files that were only searched for a word

    @property
    def live(self) -> Program:
        return self.original.live

    # Most cells are clean, and never ask for these three.
    @functools.cached_property
    def history(self) -> list[Document]:  # type: ignore[override]
        return list(map(self._copy_cell, self._ran))

    @functools.cached_property
    def cells(self) -> list[Document]:  # type: ignore[override]
        return list(map(self._copy_cell, self._current))

    @functools.cached_property
    def _by_filename(self) -> dict[str, Document]:  # type: ignore[override]
        return {cell.filename: cell for cell in self.history}

    def file(self, filename: str) -> Document | None:
        path = os.path.abspath(filename)
        if path not in self._file_copies:
            self._file_copies[path] = self._read(path)
        return self._file_copies[path]

    def module_paths(self) -> dict[str, str]:
        return self._paths

    def note_imports(self) -> None:
        self.original.note_imports()

    def is_outdated(self, path: str, running: Collection[int] = ()) -> bool:
        return self.original.is_outdated(path, running)

    def documents(self, containing: str = "") -> Iterator[Document]:
        return filter(None, map(self._copy_of, self.original.documents(containing)))

    def binders(self, name: str) -> Iterator[Document]:
        if ("binders", name) not in self.answers:
            self.answers["binders", name] = list(super().binders(name))
        found: list[Document] = self.answers["binders", name]
        return iter(found)

    def _text_of(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = self.original._text_of(path)
        return self._texts[path]

    def _read(self, path: str) -> Document | None:
        return file.copy_for(self) if (file := self.original.file(path)) else None

    def _rewrite(self, document: Document, text: str) -> None:
        """Puts a document with another text in the place of one of this program's."""
        changed = replace(document, text=text)
        if changed.path:
            self._file_copies[changed.path], self._texts[changed.path] = changed, text
        else:
            self._cell_copies = {
                cell: changed if copy is document else copy for cell, copy in self._cell_copies.items()
            }
            for name in ("history", "cells", "_by_filename"):
                vars(self).pop(name, None)
        self.answers.clear()

    def _copy_of(self, document: Document) -> Document | None:
        return self.file(document.path) if document.path else self._copy_cell(document)

    def _copy_cell(self, cell: Document) -> Document:
        if cell not in self._cell_copies:
            self._cell_copies[cell] = cell.copy_for(self)
        return self._cell_copies[cell]
