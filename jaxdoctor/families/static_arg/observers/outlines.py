"""Outlines a live value: what it holds, how it hashes and whether JAX can take it apart."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Literal

from jaxdoctor.families.static_arg.facts import Kind, Value
from jaxdoctor.runtime import objects, values

_MOST_DEPTH = 8
_MOST_PARTS = 200
_MOST_VALUES = 5000
_KINDS: tuple[tuple[Kind, tuple[type, ...]], ...] = (
    ("number", (bool, int, float, complex, type(None))),
    ("string", (str, bytes)),
    ("function", (FunctionType, BuiltinFunctionType, MethodType, partial, type)),
    ("tuple", (tuple,)),
    ("list", (list,)),
    ("dict", (dict,)),
    ("set", (set,)),
)


class Outliner:
    def __init__(self, rejected: object = values.MISSING) -> None:
        self._rejected = rejected
        self._walk = objects.Walk(_members, _MOST_VALUES, _MOST_DEPTH)

    def outline(self, value: object) -> Value:
        children = defaultdict(list)
        for node in self._walk.depth_first(value):
            children[node.parent].append(node)
        return self._outline(children[None][0], children)

    def _outline(self, node: objects.Node, children: Mapping[objects.Node | None, list[objects.Node]]) -> Value:
        value, cls, kind = node.value, type(node.value), _kind(node.value)
        return Value(
            kind,
            cls.__name__,
            values.array_type(value),
            tuple((child.key, self._outline(child, children)) for child in children[node]),
            cls.__module__,
            frozenset(base.__module__.partition(".")[0] for base in cls.__mro__),
            _hashing(cls, kind),
            values.is_pytree_class(cls) or kind == "tuple",
            value is self._rejected,
        )


def _kind(value: object) -> Kind:
    cls = type(value)
    if values.is_tracer(value):
        return "tracer"
    if values.is_instance(value, "numpy", "generic") and not issubclass(cls, str):
        return "number"
    if values.array_type(value):
        return "array"
    for kind, classes in _KINDS:
        if issubclass(cls, classes):
            return kind
    if any("__array__" in vars(base) for base in cls.__mro__):
        return "array-like"
    is_jax_function = cls.__module__.startswith("jax") and callable(value)
    return "function" if is_jax_function else "object"


def _members(value: object) -> list[objects.Member]:
    if _kind(value) != "object":
        return objects.named_items(value, _MOST_PARTS)
    fields = getattr(type(value), "__dataclass_fields__", None)
    declared = (member for member in objects.attributes(value) if fields is None or member[1] in fields)
    return [(kind, name, part) for kind, name, part in declared if not name.startswith("__")][:_MOST_PARTS]


def _hashing(cls: type, kind: Kind) -> Literal["none", "parts", "whole"]:
    method = next(vars(base)["__hash__"] for base in cls.__mro__ if "__hash__" in vars(base))
    if method is None or kind in ("tracer", "array"):
        return "none"
    return "parts" if kind == "tuple" or (kind == "object" and method is not object.__hash__) else "whole"
