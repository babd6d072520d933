"""The one walker of live objects. It works under a budget, and runs none of the user's code.

A caller gives `Walk` a function that lists the members worth visiting, built from the listers below.
"""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count, islice, repeat
from types import MethodType, ModuleType
from typing import Any

from jaxdoctor.runtime import values
from jaxdoctor.source.ownership import is_user_class

SCALARS = frozenset({type(None), bool, int, float, complex, str, bytes, range})
CONTAINERS = (dict, list, tuple)

Member = tuple[str, Any, Any]
"""How a value is held, its key, and the value: ("item", "w", array). Also "element", "field", "attribute", "hidden"."""


@dataclass(slots=True, eq=False)
class Node:
    """A value that a walk has reached, and how."""

    kind: str
    key: Any
    value: Any
    parent: Node | None
    depth: int
    is_repeat: bool = False  # the walk has been here by another path

    def ancestors(self) -> Iterator[Node]:
        node = self.parent
        while node is not None:
            yield node
            node = node.parent

    def path(self) -> list[Node]:
        """From below the root down to this node."""
        return [self, *self.ancestors()][-2::-1]

    def spelled(self) -> str:
        """The last step as code: ".layers" or "[0]". Only for a plain key, since it takes its `repr`."""
        return f"[{self.key!r}]" if self.kind in ("item", "element") else f".{self.key}"


class Walk:
    """Visits at most `budget` objects over all of its calls, down to `depth` levels below the roots."""

    def __init__(self, members: Callable[[Any], Iterable[Member]], budget: int, depth: int = sys.maxsize) -> None:
        self.budget = budget  # what is left
        self.is_cut_short = False  # the budget ran out before the objects did
        self._members, self._depth = members, depth
        self._seen: dict[int, object] = {}  # keeps each object alive, so that no id comes twice

    def breadth_first(self, roots: Iterable[Member]) -> Iterator[Node]:
        """Shortest paths first. An object is entered and paid for once, also across calls."""
        seen = self._seen
        parents: deque[Node | None] = deque([None])
        while parents:
            parent = parents.popleft()
            depth = parent.depth + 1 if parent else 0
            for kind, key, value in self._members(parent.value) if parent else roots:
                if self.budget <= 0:
                    self.is_cut_short = True
                    return
                node = Node(kind, key, value, parent, depth, id(value) in seen)
                if not node.is_repeat:
                    seen[id(value)] = value
                    self.budget -= 1
                    if depth < self._depth and type(value) not in SCALARS:
                        parents.append(node)
                yield node

    def depth_first(self, root: object) -> Iterator[Node]:
        """As a tree, parents first: an object is entered wherever it stands, except inside itself."""
        pending = [Node("hidden", None, root, None, 0)]
        above: list[int] = []  # the ids on the path from the root
        while pending:
            node = pending.pop()
            if self.budget <= 0 and node.parent:
                self.is_cut_short = True
                return
            self.budget -= 1
            yield node
            del above[node.depth :]
            if node.depth < self._depth and type(node.value) not in SCALARS and id(node.value) not in above:
                above.append(id(node.value))
                members = self._members(node.value)
                pending += [Node(kind, key, value, node, node.depth + 1) for kind, key, value in members][::-1]


def hidden(*held: object) -> list[Member]:
    """Members with no name of their own, such as roots."""
    return [("hidden", None, value) for value in held]


def items(value: Any, first: int, last: int = 0, containers: tuple[type, ...] = CONTAINERS) -> list[Member]:
    """The first items of a container, then its last ones backwards. A subclass's own methods are not called."""
    cls = type(value)
    if not issubclass(cls, containers):
        return []
    base: Any = cls if cls in containers else next(base for base in containers if issubclass(cls, base))
    size = base.__len__(value)
    first, last = (first + last, 0) if base in (set, frozenset) else (first, min(last, size - first))
    if base is dict:
        found = [("item", key, member) for key, member in islice(dict.items(value), first)]
        if last > 0:
            found += [("item", key, member) for key, member in islice(reversed(dict.items(value)), last)]
    elif base is tuple and cls is not tuple and (fields := getattr(cls, "_fields", None)):
        found = list(zip(repeat("field", first + max(last, 0)), fields, tuple.__iter__(value), strict=False))
    else:
        found = list(zip(repeat("element", first), count(), base.__iter__(value), strict=False))
        if last > 0:
            backwards = map(partial(base.__getitem__, value), range(size - 1, -1, -1))
            found += zip(repeat("element", last), count(size - 1, -1), backwards, strict=False)
    return found


def named_items(value: object, most: int) -> list[Member]:
    """The first items whose keys can be compared and shown without running code."""
    return [member for member in items(value, most) if type(member[1]) in (str, int)]


def attributes(value: object) -> list[Member]:
    return [("attribute", name, member) for name, member in values.attributes(value).items()]


def data(value: object, most: int) -> list[Member]:
    """The items of a container, or the attributes of an instance that is no array."""
    if issubclass(type(value), CONTAINERS):
        return items(value, most)
    is_leaf = issubclass(type(value), (type, ModuleType)) or values.is_array(value)
    return [] if is_leaf else attributes(value)


def bound_parts(value: Any) -> list[Member]:
    """The function of a method or a partial, and what is bound to it."""
    if type(value) is MethodType:
        return hidden(value.__self__, value.__func__)
    return hidden(value.func, *value.args, *value.keywords.values()) if issubclass(type(value), partial) else []


def is_library_private(owner: object, name: str) -> bool:
    """An attribute that may be a library's bookkeeping. On a class that is all the user's, `_name` means nothing."""
    classes = (cls for cls in type(owner).__mro__[:-1] if cls.__module__ not in ("abc", "typing"))
    return name.startswith("__") or (name.startswith("_") and not all(map(is_user_class, classes)))
