"""Which directory the kernel was in at each statement.

Not every move is replayed, and one that is may have run twice in the kernel. So the replay goes to a known directory
at three points: the start, the last `%cd`, and the last `chdir`.
"""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from jaxdoctor.source import syntax
from jaxdoctor.source.document import Document
from jaxdoctor.source.program import program_of

_CD_MAGIC = re.compile(r"^([ \t]*%(cd|pushd|popd)\b|cd +[\w./~]).*", re.MULTILINE)
_CHDIR = re.compile(r"^[^#\n]*\bchdir\(.*", re.MULTILINE)


@dataclass(frozen=True)
class Move:
    cell: int
    line: str  # as text, since a patch may shift its number
    directory: str  # where the kernel was afterwards


def moves(watched: Document, namespace: Mapping[str, Any]) -> tuple[Move, ...]:
    """Empty if the user's code never changes directory."""
    # IPython lists its first directory and those of `%cd` in `_dh`. A script has the first in `PWD`.
    history = namespace.get("_dh")
    visited = history if type(history) is list and history else [os.environ.get("PWD", os.getcwd())]
    documents = [watched] if watched.path else list(program_of(watched).history)
    magic, call = _last(_CD_MAGIC, documents, str(visited[-1])), _last(_CHDIR, documents, os.getcwd())
    found = [Move(-1, "", str(visited[0])), magic] if magic or call else []
    # The watched code is replayed whole, and its `chdir` may stand in a function that is called later.
    found += [call] if call and call.cell != (watched.cell or 0) else []
    return tuple(filter(None, found))


def _last(pattern: re.Pattern[str], documents: Sequence[Document], directory: str) -> Move | None:
    for document in reversed(documents):
        if matches := list(pattern.finditer(document.text)):
            return Move(document.cell or 0, matches[-1][0], directory)
    return None


class Directories:
    """Follows the moves in a replay."""

    def __init__(self, moves: Sequence[Move]) -> None:
        self._ahead = sorted(moves, key=lambda move: move.cell)

    def follow(self, statement: ast.stmt) -> None:
        """To be called before each top-level statement."""
        document = syntax.document(statement)
        cell, rest = document.cell or 0, document.lines[statement.lineno - 1 :]
        passed = [move for move in self._ahead if move.cell < cell or (move.cell == cell and move.line not in rest)]
        if passed:
            self._ahead = [move for move in self._ahead if move not in passed]
            with suppress(OSError):  # it has been removed since
                os.chdir(passed[-1].directory)
