"""Notes on the user's objects that neither keep them alive nor call their `__hash__` or `__eq__`."""

from __future__ import annotations

import weakref
from contextlib import suppress
from typing import Generic, TypeVar

Note = TypeVar("Note")


class IdentityMap(Generic[Note]):
    def __init__(self) -> None:
        self._entries: dict[int, tuple[weakref.ref[object], Note]] = {}

    def get(self, owner: object) -> Note | None:
        entry = self._entries.get(id(owner))
        return entry[1] if entry and entry[0]() is owner else None

    def put(self, owner: object, note: Note) -> Note:
        """An object that takes no weak reference gets no note."""
        entries, key = self._entries, id(owner)
        with suppress(TypeError):
            entries[key] = weakref.ref(owner, lambda _: entries.pop(key, None)), note
        return note


def is_hashed_by_identity(value: object) -> bool:
    return next(cls for cls in type(value).__mro__ if "__hash__" in vars(cls)) is object
