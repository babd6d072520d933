"""Searches of a graph that is given as a function from an item to its neighbors."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Item = TypeVar("Item", bound=Hashable)


def closure(start: Iterable[Item], successors: Callable[[Item], Iterable[Item]]) -> list[Item]:
    """The starting items and all that they lead to, breadth first."""
    found = list(dict.fromkeys(start))
    seen = set(found)
    for item in found:
        more = [successor for successor in dict.fromkeys(successors(item)) if successor not in seen]
        seen.update(more)
        found += more
    return found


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
