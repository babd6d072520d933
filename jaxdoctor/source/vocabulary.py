"""Which globals a cell binds and uses, at a small part of the cost of its syntax tree."""

from __future__ import annotations

import re
import symtable
from functools import cached_property, lru_cache

from jaxdoctor.source import parsing

_WORD = re.compile(r"\w+|(?<=import )\*")


class Vocabulary:
    """Of a text that is not plain Python, as with a magic in it, every word counts as bound and used."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(_WORD.findall(self._text))

    def binds(self, name: str) -> bool:
        """`from module import *` binds "*"."""
        if name not in self.words:
            return False
        if name == "*" or self._symbols is None:
            return True
        symbol = _lookup(self._symbols, name)
        return symbol is not None and (symbol.is_assigned() or symbol.is_imported())

    def uses(self, name: str) -> bool:
        """At the top level, or in a function that has no variable of that name."""
        return name in self.words and (self._symbols is None or _has_global(self._symbols, name))

    @cached_property
    def _symbols(self) -> symtable.SymbolTable | None:
        try:
            with parsing.quietly():
                return symtable.symtable(self._text, parsing.QUIET, "exec")
        except (SyntaxError, ValueError):
            return None


@lru_cache(maxsize=2**13)
def vocabulary_of(text: str) -> Vocabulary:
    """One for all the copies of a document."""
    return Vocabulary(text)


def _lookup(scope: symtable.SymbolTable, name: str) -> symtable.Symbol | None:
    return scope.lookup(name) if name in scope.get_identifiers() else None


def _has_global(scope: symtable.SymbolTable, name: str) -> bool:
    symbol = _lookup(scope, name)
    if symbol is not None and (symbol.is_declared_global() or (symbol.is_global() and symbol.is_referenced())):
        return True
    return any(_has_global(inner, name) for inner in scope.get_children())
