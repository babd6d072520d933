"""Walks forward from names to the tracers that they hold, under a budget and without running the user's code."""

from __future__ import annotations

import functools
import gc
import itertools
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, GeneratorType, MethodType, ModuleType
from typing import Any

from jaxdoctor.families.tracer_leak.facts import Access, Holder
from jaxdoctor.runtime import frames, values
from jaxdoctor.source.ownership import is_user_class, is_user_module

_ENDS = 64  # of a long container only this many at each end are looked at; a leak is appended, or all over it
_PLAIN = frozenset({int, float, bool, str, bytes, complex, type(None), range})
_STATEFUL_LIBRARIES = frozenset(
    {"keras", "flax", "equinox", "optax", "haiku", "chex", "types", "collections", "argparse"}
)

Edge = tuple[Access | None, Any]
_Trail = tuple[Access, "_Trail"] | None


class Walk:
    def __init__(self, budget: int, libraries: Iterable[str] = ()) -> None:
        """Enters the user's objects, those of the model libraries, and those of any further `libraries`."""
        self._budget = budget
        self._libraries = _STATEFUL_LIBRARIES.union(libraries)
        self._seen: dict[int, object] = {}  # keeps each alive, so that no id comes twice

    @property
    def exhausted(self) -> bool:
        return len(self._seen) >= self._budget

    def cut_short(self, budget: int) -> None:
        """Leaves at most this many more objects to look at."""
        self._budget = min(self._budget, len(self._seen) + budget)

    def tracers(self, roots: Iterable[tuple[Access, Any]]) -> Iterator[tuple[Holder, Any]]:
        """Shortest paths first. A later call does not enter what an earlier one did."""
        tracer = sys.modules["jax._src.core"].Tracer
        pending: deque[tuple[Any, _Trail]] = deque((value, (step, None)) for step, value in roots)
        while pending and not self.exhausted:
            value, trail = pending.popleft()
            if tracer in type(value).__mro__:
                yield Holder(tuple(_steps(trail))[::-1]), value
            elif id(value) not in self._seen:
                self._seen[id(value)] = value
                for step, child in self._links(value):
                    if type(child) not in _PLAIN:
                        # A global has a name of its own, however it was reached.
                        above = None if step and step.kind == "global" else trail
                        pending.append((child, (step, above) if step else trail))

    def _links(self, value: Any) -> Iterator[Edge]:
        kind = type(value)
        if kind is FunctionType:
            yield from _function_links(value)
        elif kind is MethodType:
            yield from ((None, value.__self__), (None, value.__func__))
        elif issubclass(kind, functools.partial):
            yield from ((None, each) for each in (value.func, *value.args, *value.keywords.values()))
        elif kind is functools._lru_cache_wrapper:
            step = Access("cache", "cache", getattr(value, "__name__", ""))
            yield from ((step, each) for each in gc.get_referents(value)[: 4 * _ENDS] if each is not vars(value))
            yield None, value.__wrapped__
        elif kind is GeneratorType:
            if value.gi_frame and not value.gi_running and frames.is_user(value.gi_code):
                yield from ((Access("suspended", name), each) for name, each in value.gi_frame.f_locals.items())
        elif kind is property:
            yield None, value.fget
        elif issubclass(kind, ModuleType):
            if is_user_module(value):
                yield from _attribute_links(value, value.__name__)
        elif issubclass(kind, type):
            if is_user_class(value):
                yield from _attribute_links(value, value.__name__)
                yield from ((None, base) for base in value.__bases__)
        else:
            yield from _item_links(value)
            if is_user_class(kind) or kind.__module__.partition(".")[0] in self._libraries:
                yield from _attribute_links(value, kind.__name__)
                yield None, kind
            elif callable(value):
                yield None, values.attributes(value).get("__wrapped__")


def _steps(trail: _Trail) -> Iterator[Access]:
    while trail is not None:
        step, trail = trail
        yield step


def _attribute_links(value: object, owner: str) -> Iterator[Edge]:
    for name, child in values.attributes(value).items():
        if type(child) not in _PLAIN and name not in ("__builtins__", "__loader__", "__spec__"):
            yield Access("attribute", name, owner), child


def _item_links(value: Any) -> Iterator[Edge]:
    kind = type(value)
    if issubclass(kind, dict):
        items = dict.items(value)
        for key, child in (*itertools.islice(items, _ENDS), *itertools.islice(reversed(items), _tail(len(items)))):
            if type(child) not in _PLAIN:
                yield Access("item", repr(key) if type(key) in _PLAIN else "…"), child
    for base in (list, tuple, deque):
        if issubclass(kind, base):
            size = base.__len__(value)
            fields = getattr(kind, "_fields", ())
            for index in (*range(min(size, _ENDS)), *range(size - _tail(size), size)):
                child = values.item(value, index) if base is not deque else deque.__getitem__(value, index)
                if type(child) not in _PLAIN:
                    yield (
                        Access("attribute", fields[index]) if index < len(fields) else Access("element", str(index)),
                        child,
                    )


def _tail(size: int) -> int:
    return max(0, min(_ENDS, size - _ENDS))


def _function_links(function: FunctionType) -> Iterator[Edge]:
    code = function.__code__
    cells = values.closed_over(function).items()
    if not frames.is_user(code):
        # A library's wrapper, such as the result of `grad`, leads on to the user's function.
        yield None, vars(function).get("__wrapped__")
        yield from ((None, child) for _, child in cells if callable(child) and values.unwrap(child) is not None)
        return
    yield from ((Access("local", name, code.co_name), child) for name, child in cells)
    parameters = reversed(code.co_varnames[: code.co_argcount])
    for name, default in zip(parameters, reversed(function.__defaults__ or ()), strict=False):
        yield Access("local", name, code.co_name), default
    yield from _attribute_links(function, code.co_name)
    module = function.__globals__
    yield from (
        (Access("global", name, module.get("__name__", "")), module[name]) for name in _names(code) if name in module
    )


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)
