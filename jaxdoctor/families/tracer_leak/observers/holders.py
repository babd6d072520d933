"""Walks forward from names to the tracers that they hold, under a budget and without running the user's code."""

from __future__ import annotations

import functools
import gc
from collections import deque
from collections.abc import Iterable, Iterator
from types import FunctionType, GeneratorType, ModuleType
from typing import Any

from jaxdoctor.families.tracer_leak.facts import Access, Holder
from jaxdoctor.runtime import captures, frames, objects, values
from jaxdoctor.runtime.objects import Member, hidden
from jaxdoctor.source.ownership import is_user_class, is_user_module

_ENDS = 64  # of a long container only this many at each end are looked at; a leak is appended, or all over it
_CONTAINERS = (*objects.CONTAINERS, deque)
_IMPORT_MACHINERY = ("__builtins__", "__loader__", "__spec__")
_STATEFUL_LIBRARIES = frozenset(
    {"keras", "flax", "equinox", "optax", "haiku", "chex", "types", "collections", "argparse"}
)


class TracerSearch(objects.Walk):
    def __init__(self, budget: int, libraries: Iterable[str] = ()) -> None:
        """Enters the user's objects, those of the model libraries, and those of any further `libraries`."""
        super().__init__(functools.partial(_members, _STATEFUL_LIBRARIES.union(libraries)), budget)

    def tracers(self, roots: Iterable[tuple[Access, Any]]) -> Iterator[tuple[Holder, Any]]:
        """Shortest paths first. A later call does not enter what an earlier one did."""
        for node in self.breadth_first(("root", access, value) for access, value in roots):
            if values.is_tracer(node.value):
                yield Holder(tuple(_accesses(node))[::-1]), node.value


def _accesses(node: objects.Node) -> Iterator[Access]:
    """From the value back to a name. A global has a name of its own, however it was reached."""
    while node.parent is not None:
        owner, key = node.parent.value, node.key
        match node.kind:
            case "global":
                yield Access("global", key, owner.__globals__.get("__name__", ""))
                return
            case "attribute" | "local":
                yield Access(node.kind, key, _name(owner))
            case "cache":
                yield Access("cache", "cache", getattr(owner, "__name__", ""))
            case "field":
                yield Access("attribute", key)
            case "suspended":
                yield Access("suspended", key)
            case "item" | "element":
                yield Access(node.kind, repr(key) if type(key) in objects.SCALARS else "…")
        node = node.parent
    yield node.key


def _name(owner: Any) -> str:
    if type(owner) is FunctionType:
        return owner.__code__.co_name
    return str((owner if issubclass(type(owner), type | ModuleType) else type(owner)).__name__)


def _members(libraries: frozenset[str], value: Any) -> list[Member]:
    if type(value) in _CONTAINERS:  # these and arrays are most of a walk
        members: Iterable[Member] = objects.items(value, _ENDS, _ENDS, _CONTAINERS)
    else:
        members = () if values.is_jax_array(value) or values.is_tracer(value) else _all_members(value, libraries)
    return [member for member in members if type(member[2]) not in objects.SCALARS]


def _all_members(value: Any, libraries: frozenset[str]) -> Iterator[Member]:
    kind = type(value)
    if kind is FunctionType:
        yield from _function_members(value)
    elif parts := objects.bound_parts(value):
        yield from parts
    elif kind is functools._lru_cache_wrapper:
        yield from (("cache", None, held) for held in gc.get_referents(value)[: 4 * _ENDS] if held is not vars(value))
        yield from hidden(value.__wrapped__)
    elif kind is GeneratorType:
        if value.gi_frame and not value.gi_running and frames.is_user(value.gi_code):
            yield from (("suspended", name, held) for name, held in value.gi_frame.f_locals.items())
    elif kind is property:
        yield from hidden(value.fget)
    elif issubclass(kind, ModuleType):
        if is_user_module(value):
            yield from (member for member in objects.attributes(value) if member[1] not in _IMPORT_MACHINERY)
    elif issubclass(kind, type):
        if is_user_class(value):
            yield from (*objects.attributes(value), *hidden(*value.__bases__))
    else:
        yield from objects.items(value, _ENDS, _ENDS, _CONTAINERS)
        if is_user_class(kind) or kind.__module__.partition(".")[0] in libraries:
            yield from (*objects.attributes(value), *hidden(kind))
        elif callable(value):
            yield from hidden(values.attributes(value).get("__wrapped__"))


def _function_members(function: FunctionType) -> Iterator[Member]:
    code, cells, module = function.__code__, values.closed_over(function), function.__globals__
    if not frames.is_user(code):
        # A library's wrapper, such as the result of `grad`, leads on to the user's function.
        wrapped = (held for held in cells.values() if callable(held) and values.unwrap(held) is not None)
        yield from hidden(vars(function).get("__wrapped__"), *wrapped)
        return
    defaults = zip(reversed(code.co_varnames[: code.co_argcount]), reversed(function.__defaults__ or ()), strict=False)
    yield from (("local", name, held) for name, held in (*cells.items(), *defaults))
    yield from objects.attributes(function)
    yield from (("global", name, module[name]) for name in captures.names_in(code) if name in module)
