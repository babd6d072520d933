"""What a value holds: arrays, the user's code, dead tracers. None of its code is run, and no device is touched."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

from jaxdoctor.compat import libraries
from jaxdoctor.runtime import objects, values

_COLLECTIONS = (*objects.CONTAINERS, set, frozenset, deque)
_MOST_LAYERS = 2000
_MOST_OBJECTS = 50_000
_EDGE_ITEMS = 100


@dataclass
class Contents:
    ids: set[int] = field(default_factory=set)
    code: set[str] = field(default_factory=set)  # the user's top-level definitions; a module's are "module.name"
    has_lambda: bool = False
    has_arrays: bool = False
    has_tracer: bool = False
    is_deleted: bool = False  # one of its buffers was donated
    is_whole: bool = True

    @property
    def is_spoiled(self) -> bool:
        return self.has_tracer or self.is_deleted


class Inventory:
    """All that a value holds, closures included. Of a long container it sees both ends, and it enters no module."""

    def __init__(self, value: object, most: int) -> None:
        self.scalars: list[object] = []
        self.arrays: list[Any] = []
        self.others: list[Any] = []
        self.is_whole = True
        self._array_classes: dict[type, bool] = {}  # asking once for each class is most of the speed
        walk = objects.Walk(self._members, most)
        for node in walk.breadth_first(self._set_scalars_aside([value])):
            if not node.is_repeat:
                (self.arrays if self._is_array(node.value) else self.others).append(node.value)
        self.cost = most - walk.budget
        self.is_whole &= not walk.is_cut_short

    def _is_array(self, value: object) -> bool:
        if (cls := type(value)) not in self._array_classes:
            self._array_classes[cls] = values.is_array(value)
        return self._array_classes[cls]

    def _members(self, value: Any) -> Iterable[objects.Member]:
        cls = type(value)
        if self._array_classes[cls] or issubclass(cls, (type, ModuleType)):
            return ()
        held: Iterable[object]
        if cls in _COLLECTIONS and len(value) <= 2 * _EDGE_ITEMS:  # the common case, which needs no keys
            held = value.values() if cls is dict else value
        elif issubclass(cls, _COLLECTIONS):
            held = [item for _, _, item in objects.items(value, _EDGE_ITEMS, _EDGE_ITEMS, _COLLECTIONS)]
            self.is_whole &= len(held) < 2 * _EDGE_ITEMS
        elif cls is FunctionType:
            held = (*values.closed_over(value).values(), value.__defaults__, *vars(value).values())
        else:
            held = [part for _, _, part in objects.bound_parts(value)] or values.attributes(value).values()
        return self._set_scalars_aside(held)

    def _set_scalars_aside(self, held: Iterable[object]) -> list[objects.Member]:
        """They cost the walk nothing."""
        rest: list[objects.Member] = []
        for value in held:
            if type(value) in objects.SCALARS:
                self.scalars.append(value)
            else:
                rest.append(("hidden", None, value))
        return rest


def of(value: object, modules: Iterable[str]) -> Contents:
    """`modules` are the user's own."""
    prefixes = {name: f"{name}." for name in modules} | {"__main__": ""}
    stored_on_class = tuple(vars(value).values()) if _is_class(value) else ()
    held = Inventory((value, stored_on_class), _MOST_OBJECTS)
    found = Contents(
        ids=set(map(id, (*held.arrays, *held.others))),
        has_arrays=bool(held.arrays),
        has_tracer=any(map(values.is_tracer, held.arrays)),
        is_deleted=any(values.is_jax_array(array) and array.is_deleted() for array in held.arrays),
        is_whole=held.cost < _MOST_OBJECTS,
    )
    for part in held.others:
        for definition in [part] if type(part) is FunctionType else (part if _is_class(part) else type(part)).__mro__:
            if (prefix := prefixes.get(str(definition.__module__))) is not None:
                name = definition.__qualname__.partition(".")[0]
                found.has_lambda |= name == "<lambda>"
                found.code.add(prefix + name)
    return found


def lookup(name: str, namespace: dict[str, Any]) -> Any:
    """The value of a global, or of a "module.name"; else `values.MISSING`."""
    module, _, own = name.rpartition(".")
    return (getattr(sys.modules.get(module), "__dict__", {}) if module else namespace).get(own, values.MISSING)


def keras_layers(model: object) -> list[Any]:
    """A Keras layer or model, and all the layers inside it."""
    walk = objects.Walk(lambda layer: objects.hidden(*libraries.sublayers(values.attributes(layer))), _MOST_LAYERS)
    return [node.value for node in walk.breadth_first(objects.hidden(model)) if not node.is_repeat]


def is_code(value: object) -> bool:
    """A function or class, or a wrapper of one, such as `jax.jit` makes."""
    kinds = FunctionType, BuiltinFunctionType, MethodType, partial, type, ModuleType
    return issubclass(type(value), kinds) or "__wrapped__" in values.attributes(value)


def is_frozen(value: object) -> bool:
    """An array, a tuple or a frozen dataclass, which a call replaces and does not change."""
    return values.is_frozen_dataclass(value) or issubclass(type(value), tuple) or values.is_jax_array(value)


def _is_class(value: object) -> bool:
    return issubclass(type(value), type)
