"""What a value holds: arrays, the user's code, dead tracers. None of its code is run, and no device is touched."""

from __future__ import annotations

import itertools
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

from jaxdoctor.observe import values

SCALARS = frozenset({type(None), bool, int, float, complex, str, bytes, range})
SEQUENCES = (list, tuple, set, frozenset, deque)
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


class Walk:
    """Goes through a value breadth first. Of a long container it sees both ends, and it enters no module."""

    def __init__(self, value: object, most: int) -> None:
        self._value, self.left = value, most
        self.is_whole = True

    def __iter__(self) -> Iterator[Any]:
        pending, seen = deque([self._value]), set()
        while pending and self.left > 0:
            value = pending.popleft()
            if type(value) in SCALARS:
                yield value
            elif id(value) not in seen:
                seen.add(id(value))
                self.left -= 1
                yield value
                pending += self._parts(value)
        self.is_whole &= not pending

    def _parts(self, value: Any) -> Iterable[object]:
        kind = type(value)
        if issubclass(kind, dict):
            return self._ends(dict.values(value), dict.__len__(value))
        for base in SEQUENCES:
            if issubclass(kind, base):
                return self._ends(base.__iter__(value), base.__len__(value))
        if kind is FunctionType:
            return *values.closed_over(value).values(), value.__defaults__, *vars(value).values()
        if kind is MethodType:
            return value.__self__, value.__func__
        if issubclass(kind, type | ModuleType) or is_array(value):
            return ()
        own = values.attributes(value).values()
        return (*own, value.func, value.args, value.keywords) if issubclass(kind, partial) else own

    def _ends(self, items: Iterable[object], length: int) -> list[object]:
        if length <= 2 * _EDGE_ITEMS:
            return list(items)
        self.is_whole = False
        rest = iter(items)
        return [*itertools.islice(rest, _EDGE_ITEMS), *deque(rest, _EDGE_ITEMS)] if length < _MOST_OBJECTS else []


def of(value: object, modules: Iterable[str]) -> Contents:
    """`modules` are the user's own."""
    found, prefixes = Contents(), {name: f"{name}." for name in modules} | {"__main__": ""}
    stored_on_class = tuple(vars(value).values()) if _is_class(value) else ()
    walk = Walk((value, stored_on_class), _MOST_OBJECTS)
    for part in walk:
        if type(part) in SCALARS:
            continue
        found.ids.add(id(part))
        if is_array(part):
            found.has_arrays = True
            found.has_tracer |= values.is_tracer(part)
            found.is_deleted |= values.is_jax_array(part) and part.is_deleted()
            continue
        for definition in [part] if type(part) is FunctionType else (part if _is_class(part) else type(part)).__mro__:
            if (prefix := prefixes.get(str(definition.__module__))) is not None:
                name = definition.__qualname__.partition(".")[0]
                found.has_lambda |= name == "<lambda>"
                found.code.add(prefix + name)
    found.is_whole = walk.left > 0
    return found


def lookup(name: str, namespace: dict[str, Any]) -> Any:
    """The value of a global, or of a "module.name"; else `values.MISSING`."""
    module, _, own = name.rpartition(".")
    return (getattr(sys.modules.get(module), "__dict__", {}) if module else namespace).get(own, values.MISSING)


def is_array(value: object) -> bool:
    return values.is_jax_array(value) or values.is_tracer(value) or values.is_instance(value, "numpy", "ndarray")


def is_code(value: object) -> bool:
    """A function or class, or a wrapper of one, such as `jax.jit` makes."""
    kinds = FunctionType, BuiltinFunctionType, MethodType, partial, type, ModuleType
    return issubclass(type(value), kinds) or "__wrapped__" in values.attributes(value)


def is_frozen(value: object) -> bool:
    """An array, a tuple or a frozen dataclass, which a call replaces and does not change."""
    with suppress(AttributeError):
        return bool(values.attribute(type(value), "__dataclass_params__").frozen)
    return issubclass(type(value), tuple) or values.is_jax_array(value)


def _is_class(value: object) -> bool:
    return issubclass(type(value), type)
