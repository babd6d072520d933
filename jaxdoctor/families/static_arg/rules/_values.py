"""Finds the parts of a recorded value that are data, have no hash, or cannot be traced."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator

from jaxdoctor import wording
from jaxdoctor.evidence.core import ArrayType
from jaxdoctor.evidence.trees import Key
from jaxdoctor.families.static_arg.facts import Value
from jaxdoctor.source.program import Program

Nesting = tuple[tuple[Value, Key], ...]
"""The containers on the way to a part, each with the key that leads on."""
NestedValue = tuple[Nesting, Value]


def walk(value: Value, enter: Callable[[Value], bool] = lambda _: True, nesting: Nesting = ()) -> Iterator[NestedValue]:
    yield nesting, value
    for key, part in value.parts if enter(value) else ():
        yield from walk(part, enter, (*nesting, (value, key)))


def is_data(value: Value | None) -> bool:
    return value is not None and value.kind in ("array", "tracer")


def is_scalar(value: Value) -> bool:
    return value.array is None or not value.array.shape


def is_text_column(value: Value) -> bool:
    """A NumPy array of strings or objects, or a list of strings."""
    if value.array is not None:
        return value.array.dtype.lstrip("<>|").startswith(("U", "S", "object"))
    return value.kind == "list" and {part.kind for _, part in value.parts} == {"string"}


def python_type(array: ArrayType) -> str:
    return "bool" if array.dtype == "bool" else "int" if "int" in array.dtype else "float"


def holds_data(value: Value | None) -> bool:
    return value is not None and any(is_data(part) for _, part in walk(value))


def unhashable(value: Value, type_name: str = "") -> NestedValue | None:
    """The part that has no hash; of several, the one of the class that JAX named."""
    found = [part for part in walk(value, lambda holder: holder.hashing == "parts") if part[1].hashing == "none"]
    return next((part for part in found if part[1].type_name == type_name), found[0] if found else None)


def unhashable_leaf(value: Value) -> NestedValue | None:
    """The same, for a transformation that takes pytrees apart and holds only what is not an array static."""
    for nesting, leaf in walk(value, lambda holder: holder.pytree):
        if not leaf.pytree and not is_data(leaf) and (inner := unhashable(leaf)):
            return (*nesting, *inner[0]), inner[1]
    return None


def untraceable(value: Value) -> NestedValue | None:
    """A leaf that is no array or number. A class may keep it static, so inside one only a leaf that JAX rejected."""
    rejected = (part for part in walk(value, lambda holder: holder.pytree) if part[1].rejected)
    leaves = walk(value, lambda holder: holder.pytree and holder.kind != "object")
    odd = (part for part in leaves if part[1].kind in ("string", "function", "set", "object") and not part[1].pytree)
    return next(rejected, None) or next(odd, None)


def spell(name: str, nesting: Nesting) -> str:
    """`config.sizes[0]`."""
    steps = (f".{key}" if isinstance(key, str) and holder.kind != "dict" else f"[{key!r}]" for holder, key in nesting)
    return name + "".join(steps)


def describe(value: Value) -> str:
    if is_data(value) and is_text_column(value):
        noun = "array of Python objects" if value.array and value.array.dtype == "object" else "array of strings"
    elif is_data(value):
        noun = f"{value.array or ''} {value.kind}".strip()
    elif value.kind in ("string", "function", "list", "dict", "set"):
        noun = value.kind
    else:
        noun = f"`{value.type_name}`"
    return wording.with_article(noun)


def definition(value: Value, program: Program) -> ast.ClassDef | None:
    """The user's class that a value is an instance of."""
    module = program.module(value.module)
    documents = [module] if module else program.documents(value.type_name) if value.module == "__main__" else []
    classes = [node for document in documents for node in document.nodes if isinstance(node, ast.ClassDef)]
    return next((cls for cls in reversed(classes) if cls.name == value.type_name), None)
