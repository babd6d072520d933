"""Outlines a live value: what it holds, how it hashes and whether JAX can take it apart."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from functools import partial
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any, Literal

from jaxdoctor.evidence.trees import Key
from jaxdoctor.families.static_arg.facts import Kind, Value
from jaxdoctor.runtime import values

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
        self._left = _MOST_VALUES

    def outline(self, value: Any, above: tuple[int, ...] = ()) -> Value:
        self._left -= 1
        cls, kind = type(value), _kind(value)
        is_open = self._left > 0 and len(above) < _MOST_DEPTH and id(value) not in above
        parts = itertools.islice(_parts(value, kind), _MOST_PARTS) if is_open else ()
        return Value(
            kind,
            cls.__name__,
            values.array_type(value),
            tuple((key, self.outline(part, (*above, id(value)))) for key, part in parts),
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


def _parts(value: Any, kind: Kind) -> Iterable[tuple[Key, object]]:
    match kind:
        case "tuple":
            return zip(getattr(type(value), "_fields", None) or itertools.count(), tuple.__iter__(value), strict=False)
        case "list":
            return enumerate(list.__iter__(value))
        case "dict":
            return ((key, part) for key, part in dict.items(value) if type(key) in (str, int))
        case "object":
            fields = getattr(type(value), "__dataclass_fields__", None)
            held = values.attributes(value).items()
            return ((k, part) for k, part in held if not k.startswith("__") and (fields is None or k in fields))
    return ()


def _hashing(cls: type, kind: Kind) -> Literal["none", "parts", "whole"]:
    method = next(vars(base)["__hash__"] for base in cls.__mro__ if "__hash__" in vars(base))
    if method is None or kind in ("tracer", "array"):
        return "none"
    return "parts" if kind == "tuple" or (kind == "object" and method is not object.__hash__) else "whole"
