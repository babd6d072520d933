"""Counts the traces of each compiled function, and notes what differed between them."""

from __future__ import annotations

import itertools
import math
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from types import FrameType, FunctionType
from typing import Any, Literal

from jaxdoctor.evidence.core import Site
from jaxdoctor.families.recompile.facts import ArgumentChange, Retraced, RetracedLoop
from jaxdoctor.runtime import frames, values
from jaxdoctor.runtime.compiled_calls import CompiledCall
from jaxdoctor.runtime.hooks import Hooks
from jaxdoctor.runtime.identity import is_hashed_by_identity
from jaxdoctor.runtime.observer import Observer, ObserverContext
from jaxdoctor.runtime.tracing import SAMPLES_PER_SITE, OpenTrace, TraceSite, Tracing

_FEWEST_TRACES = 4
_FEWEST_LOOP_TRACES = 8
_LOOPS = ("jax.lax.scan", "jax.lax.fori_loop", "jax.lax.while_loop")
_MOST_PARTS = 200
_MOST_DEPTH = 5
_PLAIN = (int, float, bool, str, type(None))


@dataclass(frozen=True)
class _Part:
    kind: Literal["type", "value", "identity"]
    shown: str
    size: int = 0
    identity: int = 0  # JAX's cache keeps static arguments alive, so no two share an id
    methods: Site | None = None


_Arguments = dict[tuple[str, str], _Part]


@dataclass
class _Tally:
    function: weakref.ref[Any] | None = None  # the last one
    site: Site | None = None  # in the user's function
    traces: int = 0
    fresh: int = 0
    seconds: float = 0.0
    programs: set[int] = field(default_factory=set)
    shapes: set[int] = field(default_factory=set)
    arguments: list[_Arguments] = field(default_factory=list)


class RetraceObserver(Observer):
    def __init__(self, hooks: Hooks, tracing: Tracing) -> None:
        super().__init__(hooks, tracing)
        self._tallies: dict[TraceSite, _Tally] = {}
        self._cached: Counter[str] = Counter()

    def entered(self, trace: OpenTrace, frame: FrameType) -> None:
        """A site's first trace is not described, so a function that is traced once costs nothing."""
        if trace.site and (tally := self._tallies.get(trace.site)):
            code, local = frame.f_code, frame.f_locals
            count = code.co_argcount + code.co_kwonlyargcount + (code.co_flags & 0b1100).bit_count()  # * and **
            tally.arguments.append(_described({name: local.get(name) for name in code.co_varnames[:count]}))

    def called(self, call: CompiledCall) -> None:
        site = call.traced
        if site is None:
            self._cached[call.options.fun_sourceinfo] += max(call.number // 8, 1)  # a later sample stands for several
        elif call.is_users and not {"jax.jit", "jax.eval_shape"} & set(site.outer):
            tally = self._tallies.setdefault(site, _Tally())
            tally.site = site.function or frames.site_of_function(call.function)
            # NNX may take so long to rebuild a model that the function is not seen to start.
            if tally.site and len(tally.arguments) < tally.traces < SAMPLES_PER_SITE:
                tally.arguments.append(_described(_by_parameter(call)))
            tally.traces += 1
            tally.seconds += call.seconds if tally.traces > 1 else 0.0
            tally.fresh += tally.function is None or tally.function() is not call.function
            tally.function = weakref.ref(call.function)
            if 0 < len(tally.arguments) == tally.traces - 1:
                tally.programs.add(hash(tuple(each.primitive.name for each in call.jaxpr.eqns)))
                results = (result.aval for each in call.jaxpr.eqns for result in each.outvars)
                tally.shapes.add(hash(frozenset(getattr(result, "shape", ()) for result in results)))

    def facts(self, context: ObserverContext) -> Iterable[object]:
        for site, tally in list(self._tallies.items()):
            if tally.traces >= _FEWEST_TRACES and tally.site and len(tally.arguments) > 1:
                counts = tally.traces, self._cached[site.source], tally.seconds
                differences = tuple(_differences(list(tally.arguments)))
                alike = tally.fresh == tally.traces, len(tally.programs), len(tally.shapes) > 1
                yield Retraced(tally.site, site.stack, *counts, *alike, differences)
        for trace in context.traces:
            if trace.transformation in _LOOPS and not trace.outer and trace.count >= _FEWEST_LOOP_TRACES:
                yield RetracedLoop(trace)


def _by_parameter(call: CompiledCall) -> dict[str, Any]:
    """Only arrays, which a wrapper hands on as they are."""
    function = values.unwrap(call.function)
    parameters = function.__code__.co_varnames[: function.__code__.co_argcount] if function else ()
    given = {**dict(zip(parameters, call.arguments, strict=False)), **call.keywords}
    return {name: value for name, value in given.items() if values.array_type(value)}


def _described(arguments: dict[str, Any]) -> _Arguments:
    """Each argument has a budget of its own, or a model would use up that of the batch beside it."""
    parts = {name: itertools.islice(_parts(value), _MOST_PARTS) for name, value in arguments.items()}
    return {(name, way): part for name in parts for way, part in parts[name]}


def _differences(traces: list[_Arguments]) -> Iterator[ArgumentChange]:
    for place, first in traces[0].items():
        parts = [each.get(place, _Part(first.kind, "absent")) for each in traces]
        shown = tuple(part.shown for part in parts)
        if len(set(shown)) > 1:
            kind: Literal["type", "value"] = "type" if first.kind == "type" else "value"
            yield ArgumentChange(kind, *place, shown, tuple(part.size for part in parts))
        elif len({part.identity for part in parts}) == len(parts):
            yield ArgumentChange("identity", *place, shown, methods=first.methods)


def _parts(value: Any, way: str = "", depth: int = 0) -> Iterator[tuple[str, _Part]]:
    kind = type(value)
    if array := values.array_type(value):
        yield way, _Part("type", str(array), math.prod(array.shape))
    elif kind in _PLAIN:
        yield way, _Part("value", repr(value)[:24])
    elif function := values.unwrap(value):
        shown = f"`{function.__name__}` of line {function.__code__.co_firstlineno}"
        yield way, _Part("identity", shown, identity=id(getattr(value, "__self__", value)))
    elif depth < _MOST_DEPTH and not issubclass(kind, type):
        members = list(itertools.islice(_members(value), _MOST_PARTS))
        inner = list(
            itertools.islice(
                (each for step, member in members for each in _parts(member, way + step, depth + 1)), _MOST_PARTS
            )
        )
        is_traced = any(part.kind == "type" for _, part in inner)
        if issubclass(kind, list | tuple | dict):
            yield way, _Part("type" if is_traced else "value", f"{len(members)} long", len(members))
        elif is_hashed_by_identity(value) and not values.is_pytree_class(kind):  # the function gets a pytree's copy
            methods = (
                each for each in vars(kind).values() if type(each) is FunctionType and frames.is_user(each.__code__)
            )
            site = next((frames.site_of_code(each.__code__) for each in methods), None)
            yield way, _Part("identity", f"`{kind.__name__}`", identity=id(value), methods=site)
        yield from inner


def _members(value: Any) -> Iterator[tuple[str, Any]]:
    if issubclass(type(value), dict):
        return ((f"[{key!r}]", member) for key, member in dict.items(value) if type(key) in _PLAIN)
    if issubclass(type(value), list | tuple):
        members = list.__iter__(value) if issubclass(type(value), list) else tuple.__iter__(value)
        names = (f".{name}" for name in getattr(type(value), "_fields", ()))
        return ((next(names, f"[{index}]"), member) for index, member in enumerate(members))
    return ((f".{name}", member) for name, member in values.attributes(value).items() if not name.startswith("_"))
