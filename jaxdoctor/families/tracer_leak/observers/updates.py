"""Finds updates that a traced function made and that its later calls will not see."""

from __future__ import annotations

import dis
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from types import CodeType, FrameType, FunctionType, MethodType
from typing import Any

from jaxdoctor.compat import jax_frames, jax_objects
from jaxdoctor.compat.jax_objects import trace_of
from jaxdoctor.families.tracer_leak.facts import Access, Holder, LostUpdate, OwningTrace, TraceTimeUpdate
from jaxdoctor.families.tracer_leak.observers import holders, tracers
from jaxdoctor.runtime import captures, frames, values
from jaxdoctor.runtime.captures import Capture
from jaxdoctor.runtime.observer import Observer, ObserverContext
from jaxdoctor.runtime.tracing import OpenTrace
from jaxdoctor.source.ownership import is_user_class
from jaxdoctor.transforms import EAGER, kind_of

_BUDGET = 5_000
_STORE_ITEM = dis.opmap["STORE_SUBSCR"]
_NAME_LOADS = ("LOAD_FAST", "LOAD_FAST_BORROW", "LOAD_DEREF", "LOAD_GLOBAL")
_SHAPES_ONLY = ("jax.eval_shape", "jax.make_jaxpr")


@dataclass
class _AtEntry:
    copies: list[tuple[Access, Any]]  # the arguments that JAX rebuilt around tracers
    leaves: dict[Holder, Any]
    outside: list[tuple[Capture, Any]]


class Updates(Observer):
    def reset(self) -> None:
        self._open: dict[OpenTrace, _AtEntry] = {}
        self._found: dict[object, None] = {}

    def entered(self, trace: OpenTrace, frame: FrameType) -> None:
        if trace.site is None or {trace.transformation, *trace.site.outer}.intersection(_SHAPES_ONLY):
            return
        arguments = {name: value for name, value in frame.f_locals.items() if name not in frame.f_code.co_freevars}
        read = [] if kind_of(trace.transformation) in EAGER else _read_from_outside(frame, arguments)
        helpers = (value.__code__ for _, value in read if _is_users_function(value))
        # Or every dict of parameters would be walked.
        sets_items = any(map(_may_set_item_of_argument, (frame.f_code, *helpers)))
        copies = [
            (Access("local", name), value)
            for name, value in arguments.items()
            if _can_hold_state(value) or (sets_items and type(value) is dict)
        ]
        copies = [] if _is_under_lifted_transform(frame, trace.opener) else copies
        leaves = {holder: leaf for holder, leaf in _leaves(copies) if trace_of(leaf) is trace.jax_trace}
        self._open[trace] = _AtEntry(copies, leaves, [(capture, value) for capture, value in read if _is_value(value)])

    def closed(self, trace: OpenTrace) -> None:
        before = self._open.pop(trace, None)
        if before is None or trace.failed or trace.site is None:
            return
        origin = OwningTrace(trace.transformation, trace.site.stack, trace.site.function)
        for capture, value in before.outside:
            now = capture.value()
            if now is not value and _holds_tracer(now):
                self._found[TraceTimeUpdate(capture.read.site, _spell(value), None, origin)] = None
            elif type(now) in (int, float, bool) and type(value) in (int, float, bool) and abs(now - value) > 0:
                self._found[TraceTimeUpdate(capture.read.site, _spell(value), _spell(now), origin)] = None
        if before.leaves and (returned := _results(trace.opener)) is not None:
            for holder, leaf in _leaves(before.copies):
                if before.leaves.get(holder, leaf) is not leaf:
                    self._found[_lost_update(holder, before.copies, origin, id(leaf) in returned)] = None

    def facts(self, context: ObserverContext) -> list[object]:
        return list(self._found)


def _read_from_outside(frame: FrameType, arguments: dict[str, Any]) -> list[tuple[Capture, Any]]:
    """An argument is the caller's own object only if it is static, which a container never is."""
    rebuilt = {name for name, value in arguments.items() if _is_rebuilt(value)}
    read = (
        capture for capture in captures.captures(frame) if capture.read.is_global or capture.read.name not in rebuilt
    )
    return [(capture, capture.value()) for capture in read]


def _is_users_function(value: Any) -> bool:
    function = value.__func__ if type(value) is MethodType else value
    return type(function) is FunctionType and frames.is_user(function.__code__)


@lru_cache(maxsize=512)
def _may_set_item_of_argument(code: CodeType) -> bool:
    """A store starts where the name that it goes through does. Python 3.13 keeps no position for some names."""
    if _STORE_ITEM not in code.co_code[::2]:
        return False
    starts = [(op, op.positions and op.positions[::2]) for op in dis.get_instructions(code)]
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    loads = ((op.argval, start) for op, start in starts if op.opname in _NAME_LOADS)
    others = {start for name, start in loads if name not in parameters}
    return any(op.opcode == _STORE_ITEM and start not in others for op, start in starts)


def _can_hold_state(value: object) -> bool:
    return is_user_class(type(value)) or type(value).__module__.startswith(("flax.nnx", "equinox"))


def _is_rebuilt(value: object) -> bool:
    kind = type(value)
    is_graph_node = any(base.__module__.startswith("flax.nnx") for base in kind.__mro__)
    return is_graph_node or values.is_pytree_class(kind) or issubclass(kind, tuple)


def _is_under_lifted_transform(frame: FrameType, opener: FrameType) -> bool:
    """Flax's own transforms carry a module's updates out."""
    for caller in frames.outward(frame):
        if caller is opener:
            break
        filename = caller.f_code.co_filename
        if frames.library_of(filename) == "flax" and ("transforms" in filename or "lift" in filename):
            return True
    return False


def _leaves(copies: list[tuple[Access, Any]]) -> Iterator[tuple[Holder, Any]]:
    roots = {step for step, _ in copies}
    return (found for found in holders.TracerSearch(_BUDGET).tracers(copies) if found[0].steps[0] in roots)


def _results(opener: FrameType) -> set[int] | None:
    """The ids of the leaves that the traced function returned, or None if they cannot be found."""
    jax = sys.modules["jax"]
    results = [opener.f_locals[name] for name in jax_frames.TRACE_RESULTS if name in opener.f_locals]
    flat = [
        list(result) if type(result).__name__.startswith(jax_objects.FLAT_TREE_CLASSES) else result
        for result in results
    ]
    leaves = (layer for leaf in jax.tree.leaves(flat) for layer in tracers.layers(leaf))
    return set(map(id, leaves)) if results else None


def _lost_update(
    holder: Holder, copies: list[tuple[Access, Any]], origin: OwningTrace, is_returned: bool
) -> LostUpdate:
    value = dict(copies)[holder.steps[0]]
    for depth, step in enumerate(holder.steps[1:], 1):
        if values.is_instance(value, "flax.nnx", "Variable"):
            return LostUpdate(Holder(holder.steps[:depth]), origin, type(value).__name__, is_returned)
        value = _follow(value, step)
    return LostUpdate(holder, origin, None, is_returned)


def _follow(value: Any, step: Access) -> Any:
    if step.kind == "attribute":
        return values.attribute(value, step.key)
    return values.item(value, int(step.key) if step.key.isdigit() else step.key.strip("'"))


def _is_value(value: object) -> bool:
    """A number, an array, or a pytree, such as an optimizer's state."""
    return type(value) in (int, float, bool) or bool(values.array_type(value)) or values.is_pytree_class(type(value))


def _holds_tracer(value: object) -> bool:
    return any(holders.TracerSearch(_BUDGET).tracers([(Access("local", ""), value)]))


def _spell(value: object) -> str:
    return repr(value) if type(value) in (int, float, bool) else str(values.array_type(value))
