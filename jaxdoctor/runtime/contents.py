"""What a value holds: arrays, the user's code, dead tracers. None of its code is run, and no device is touched."""

from __future__ import annotations

import itertools
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

from jaxdoctor.runtime import values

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
        self._openers: dict[type, Callable[[Any], Iterable[object]] | None] = {}
        self.scalars: list[object] = []
        self.is_whole = True

    def __iter__(self) -> Iterator[tuple[Any, bool]]:
        """Each part that is no scalar, and whether it is an array."""
        pending, seen = [self._value], set()
        for value in pending:  # grows as it goes
            if (kind := type(value)) in SCALARS:
                self.scalars.append(value)
            elif self.left <= 0:
                self.is_whole = False
                return
            elif id(value) not in seen:
                seen.add(id(value))
                self.left -= 1
                if kind not in self._openers:
                    self._openers[kind] = self._opener(value)
                opener = self._openers[kind]
                yield value, opener is None
                pending += opener(value) if opener else ()

    def _opener(self, sample: object) -> Callable[[Any], Iterable[object]] | None:
        """Chosen once for each class, which is most of the walk's speed. None for an array."""
        kind = type(sample)
        if issubclass(kind, dict):
            return lambda value: self._ends(dict.values(value), dict.__len__(value))
        if base := next((base for base in SEQUENCES if issubclass(kind, base)), None):
            return lambda value: self._ends(base.__iter__(value), base.__len__(value))
        if kind is FunctionType:
            return lambda value: (*values.closed_over(value).values(), value.__defaults__, *vars(value).values())
        if kind is MethodType:
            return lambda value: (value.__self__, value.__func__)
        if issubclass(kind, partial):
            return lambda value: (value.func, value.args, value.keywords)
        if issubclass(kind, type | ModuleType):
            return lambda _: ()
        return None if is_array(sample) else lambda value: values.attributes(value).values()

    def _ends(self, items: Iterable[object], length: int) -> list[object]:
        if length <= 2 * _EDGE_ITEMS:
            return list(items)
        self.is_whole = False
        rest = iter(items)
        return [*itertools.islice(rest, _EDGE_ITEMS), *(deque(rest, _EDGE_ITEMS) if length < _MOST_OBJECTS else ())]


def of(value: object, modules: Iterable[str]) -> Contents:
    """`modules` are the user's own."""
    found, prefixes = Contents(), {name: f"{name}." for name in modules} | {"__main__": ""}
    stored_on_class = tuple(vars(value).values()) if _is_class(value) else ()
    walk = Walk((value, stored_on_class), _MOST_OBJECTS)
    for part, is_an_array in walk:
        found.ids.add(id(part))
        if is_an_array:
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
