"""Which globals a cell binds and uses, at a small part of the cost of its syntax tree."""

from __future__ import annotations

import re
import symtable
from collections.abc import Iterator
from functools import cached_property, lru_cache

from jaxdoctor.source import parsing

_WORD = re.compile(r"\w+|(?<=import )\*")


class Vocabulary:
    """The globals that a text binds and uses. If it is not plain Python, every word counts as both."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(_WORD.findall(self._text))

    def prepare(self) -> None:
        """Fills the caches now. One cell takes under a millisecond, but hundreds at once would be noticed."""
        _ = self.words, self._globals

    def binds(self, name: str) -> bool:
        """`from module import *` binds "*"."""
        return name in self.words and (name == "*" or name in self._globals[0])

    def uses(self, name: str) -> bool:
        """Whether the text reads a global, at the top level or in a function."""
        return name in self.words and name in self._globals[1]

    @cached_property
    def _globals(self) -> tuple[frozenset[str], frozenset[str]]:
        """The globals that are bound, and those that are used."""
        try:
            with parsing.quietly():
                scope = symtable.symtable(self._text, parsing.QUIET, "exec")
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return self.words, self.words
        bound = (symbol.get_name() for symbol in scope.get_symbols() if symbol.is_assigned() or symbol.is_imported())
        return frozenset(bound), frozenset(_used_globals(scope))


@lru_cache(maxsize=2**13)
def vocabulary_of(text: str) -> Vocabulary:
    """Cached, so that all the copies of a document share one."""
    return Vocabulary(text)


def _used_globals(scope: symtable.SymbolTable) -> Iterator[str]:
    for symbol in scope.get_symbols():
        if symbol.is_declared_global() or (symbol.is_global() and symbol.is_referenced()):
            yield symbol.get_name()
    for inner in scope.get_children():
        yield from _used_globals(inner)
