"""Describes pytrees from their tree definitions, so that none of the user's classes is rebuilt."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from jaxdoctor.compat import jax_objects
from jaxdoctor.evidence.trees import Key, Tree
from jaxdoctor.runtime import values

_PLAIN = (str, bytes, bool, int, float, complex, type(None))


def typed_leaf(value: Any, index: int) -> Tree:
    kind = values.array_type(_as_jax_sees(value))
    axes = jax_objects.varying_axes(value) if kind else ()
    name = "array" if kind else type(value).__name__
    return Tree(name, kind, varying=tuple(sorted(map(str, axes or ()))), index=index)


def describe(treedef: Any, leaves: Iterable[Any], leaf: Callable[[Any, int], Tree] = typed_leaf) -> Tree:
    return _node(treedef, (leaf(value, index) for index, value in enumerate(leaves)))


def describe_value(value: Any, leaf: Callable[[Any, int], Tree] = typed_leaf) -> Tree:
    """Only for after an error: it calls the flatten method of a class that the user registered."""
    import jax

    leaves, treedef = jax.tree.flatten(value)
    return describe(treedef, leaves, leaf)


def _as_jax_sees(value: Any) -> Any:
    import jax

    if type(value) in (bool, int, float, complex) or values.is_instance(value, "numpy", "ndarray"):
        with suppress(TypeError, OverflowError):
            return jax.typeof(value)
    return value


def _node(treedef: Any, leaves: Iterator[Tree]) -> Tree:
    if (data := treedef.node_data()) is None:
        return next(leaves)
    cls, extra = data
    children = [_node(child, leaves) for child in treedef.children()]
    keys: list[Key] = list(range(len(children)))
    fields: tuple[str, ...] = ()
    static = {}
    if issubclass(cls, dict) and type(extra) in (list, tuple):
        listed = extra[1] if cls.__name__ == "defaultdict" else extra
        keys = [key if type(key) in (str, int) else _text(key) for key in listed]
    elif issubclass(cls, tuple) and hasattr(cls, "_fields"):
        fields = tuple(cls._fields)
        keys = list(fields)
    elif dataclasses.is_dataclass(cls) and len(dynamic := _field_names(cls, static=False)) == len(children):
        fields, keys = tuple(field.name for field in dataclasses.fields(cls)), list(dynamic)
        fixed = _field_names(cls, static=True)
        is_listed = type(extra) is tuple and len(extra) == len(fixed)
        static = dict(zip(fixed, map(_text, extra), strict=True)) if is_listed else {"": _text(extra)}
    elif cls.__name__ in ("FrozenDict", "State") and type(extra) is tuple and len(extra) == len(children):
        keys = list(extra)
    elif extra is not None:
        static = {"": _text(extra)}
    kind = "None" if cls is type(None) else cls.__name__
    return Tree(kind, children=dict(zip(keys, children, strict=True)), fields=fields, static=static)


def _field_names(cls: Any, *, static: bool) -> list[str]:
    """JAX and Equinox mark a static field one way, and Flax another."""
    return [
        field.name
        for field in dataclasses.fields(cls)
        if bool(field.metadata.get("static") or not field.metadata.get("pytree_node", True)) == static
    ]


def _text(value: Any, depth: int = 4) -> str:
    """Like `repr`, but it runs none of the user's code and shows no address."""
    if type(value) in _PLAIN:
        return repr(value)
    if type(value) in (tuple, list) and depth:
        return f"({', '.join(_text(member, depth - 1) for member in value)})"
    if values.is_instance(value, "enum", "Enum"):
        return f"{type(value).__name__}.{values.attribute(value, '_name_')}"
    function = values.unwrap(value)
    return function.__qualname__ if function else f"<{type(value).__name__}>"
