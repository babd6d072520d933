"""Describes a value from its source: one made inside the failed call no longer exists when the error is seen."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import Literal

from jaxdoctor.evidence.trees import Key
from jaxdoctor.families.static_arg.facts import Value
from jaxdoctor.source import classes, names, origins, parts, syntax

_MOST_DEPTH = 4
_UNKNOWN = Value("number", "")
_ARRAY = Value("array", "Array", hashing="none")


def outline(node: ast.expr, keys: Sequence[Key] = ()) -> Value:
    """Describes the part that `keys` lead to. What the source does not show is taken for a number."""
    made = next(iter(origins.of(node, keys)), None) if len(keys) < _MOST_DEPTH else None

    def within(inner: Sequence[Key]) -> tuple[tuple[Key, Value], ...]:
        return tuple((key, outline(node, [*keys, key])) for key in inner)

    match made:
        case ast.Constant(value=constant):
            return Value("string" if isinstance(constant, str) else "number", type(constant).__name__)
        case ast.Tuple(elts=members):
            return Value("tuple", "tuple", parts=within(range(len(members))), hashing="parts", pytree=True)
        case ast.List(elts=members):
            return Value("list", "list", parts=within(range(len(members))), hashing="none", pytree=True)
        case ast.ListComp() | ast.Call(func=ast.Name(id="list" | "sorted") | ast.Attribute(attr="tolist")):
            return Value("list", "list", hashing="none", pytree=True)
        case ast.Dict() | ast.Call(func=ast.Name(id="dict")):
            written = [getattr(key, "value", None) for key in getattr(made, "keys", ())]
            named = [*written, *(keyword.arg for keyword in getattr(made, "keywords", ()))]
            entries = within([key for key in named if isinstance(key, str)])
            return Value("dict", "dict", parts=entries, hashing="none", pytree=True)
        case ast.Set() | ast.SetComp() | ast.Call(func=ast.Name(id="set")):
            return Value("set", "set", hashing="none")
        case ast.Call() if cls := _class_made(made):
            module = syntax.document(cls).module or "__main__"
            return Value("object", cls.name, None, within(classes.attributes(cls)), module, hashing=_hashing(cls))
        case ast.Call(func=ast.Name(id="tuple" | "int" | "float" | "bool" | "len")) | None:
            return _UNKNOWN
    is_array = any(names.maker(inner).startswith(("jax.numpy.", "jax.random.", "numpy.")) for inner in ast.walk(made))
    return _ARRAY if is_array else _UNKNOWN


def _class_made(call: ast.Call) -> ast.ClassDef | None:
    if original := parts.updated(call):
        return next((_class_made(origin) for origin in origins.of(original) if isinstance(origin, ast.Call)), None)
    cls = names.resolve(call.func)
    return cls if isinstance(cls, ast.ClassDef) else None


def _hashing(cls: ast.ClassDef) -> Literal["none", "parts"]:
    decorator = classes.dataclass_decorator(cls)
    compares = bool(decorator or names.members(cls, "__eq__")) and not names.members(cls, "__hash__")
    options = syntax.text(decorator).replace(" ", "") if decorator else ""
    return "none" if compares and "frozen=True" not in options and "hash=True" not in options else "parts"
