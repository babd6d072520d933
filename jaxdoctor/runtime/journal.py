"""Records how long each cell took, and which of the names that it mentions it bound or changed."""

from __future__ import annotations

import re
import time
import weakref
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import Any

from jaxdoctor.runtime import contents, objects, values
from jaxdoctor.source.document import Document
from jaxdoctor.source.program import Program

_WORD = re.compile(r"\w+")
_OBJECTS_PER_CELL = 1500
_journals: weakref.WeakKeyDictionary[Program, Journal] = weakref.WeakKeyDictionary()


@dataclass(frozen=True)
class Entry:
    """One run of a cell."""

    seconds: float
    changed: Mapping[str, bool | None]


class _Fingerprint:
    """Tells whether a value has changed, and keeps no array or object alive."""

    def __init__(self, value: Any, most: int) -> None:
        held = contents.Inventory(value, most)
        self._outline: list[int] = [] if type(value) in objects.SCALARS else [id(value)]
        self._outline += [len(part) if type(part) in (dict, list, set) else id(type(part)) for part in held.others]
        self._arrays = list(map(weakref.ref, held.arrays))  # a new array often gets the address of the one it replaces
        # A string may be large. A list compares by identity first, so a NaN that stays is equal.
        self._scalars = [id(scalar) if type(scalar) in (str, bytes) else scalar for scalar in held.scalars]
        self.is_whole = held.is_whole and not any(map(_hides_state, set(map(type, (*held.arrays, *held.others)))))
        self.cost = held.cost

    def matches(self, later: _Fingerprint) -> bool:
        same = (old() is new() for old, new in zip(self._arrays, later._arrays, strict=False))
        is_alike = (self._outline, self._scalars) == (later._outline, later._scalars)
        return is_alike and len(self._arrays) == len(later._arrays) and all(same)


def _hides_state(kind: type) -> bool:
    """A NumPy array, an iterator and a random generator change with no sign that a walk can see."""
    return hasattr(kind, "__next__") or str(kind.__module__).startswith(("numpy", "random"))


class Journal:
    def __init__(self, namespace: dict[str, Any] | None) -> None:
        self.namespace = namespace  # None where there is no kernel to ask
        self.reported: dict[Hashable, Document] = {}  # the texts that patches were made for, which applying replaces
        self.undone: set[int | None] = set()  # the counts of the re-runs that were taken back
        self._entries: dict[int | None, Entry] = {}  # by count, which a patched text shares with the one that ran
        self._running: dict[int | None, tuple[float, dict[str, tuple[int, _Fingerprint]]]] = {}

    def begin(self, cell: Document) -> None:
        namespace, before, left = self.namespace or {}, {}, _OBJECTS_PER_CELL
        pending = list(dict.fromkeys(_WORD.findall(cell.text)))
        for name in pending:  # grows by the globals of the functions that the cell names
            value = namespace.get(name, values.MISSING)
            if name in before or value is values.MISSING or type(value) is ModuleType:
                continue
            if type(value) is FunctionType and value.__globals__ is namespace:
                pending += value.__code__.co_names
            if fingerprint := self._fingerprint(name, most := max(left // 2, 1)):
                before[name] = most, fingerprint
                left -= fingerprint.cost
        self._running[cell.cell] = time.perf_counter(), before

    def end(self, cell: Document) -> None:
        if entry := self.entry(cell):
            self._entries[cell.cell] = entry
        self._running.pop(cell.cell, None)

    def entry(self, cell: Document) -> Entry | None:
        """None for a cell that ran before the extension was loaded. For a running one, what it has done so far."""
        if (running := self._running.get(cell.cell)) is None:
            return self._entries.get(cell.cell)
        seconds = time.perf_counter() - running[0]
        return Entry(seconds, {name: self.has_changed(cell, name) for name in running[1]})

    def has_changed(self, cell: Document, name: str) -> bool | None:
        """Whether the cell bound the name anew, or changed its value in place. None where that was not seen."""
        if (running := self._running.get(cell.cell)) is None:
            return self._entries[cell.cell].changed.get(name) if cell.cell in self._entries else None
        most, before = running[1].get(name, (0, None))
        if before is None or (after := self._fingerprint(name, most)) is None:
            return None
        return True if not before.matches(after) else False if before.is_whole else None

    def _fingerprint(self, name: str, most: int) -> _Fingerprint | None:
        try:
            return _Fingerprint((self.namespace or {}).get(name), most)
        except Exception:  # another thread may be changing the value; the cell's text is then all there is to go by
            return None


def start(program: Program, namespace: dict[str, Any]) -> Journal:
    journal = _journals[program] = Journal(namespace)
    return journal


def stop(program: Program) -> None:
    _journals.pop(program, None)


def of(program: Program) -> Journal:
    return _journals.get(program) or Journal(None)
