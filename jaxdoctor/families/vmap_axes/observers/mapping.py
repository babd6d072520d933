"""Reads the arguments and axes of a `vmap` or `pmap` that failed before or after its function ran."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import replace
from types import MethodType
from typing import Any

from jaxdoctor.compat import jax_frames, jax_objects, libraries, messages
from jaxdoctor.evidence.trees import Tree
from jaxdoctor.families.vmap_axes.facts import MappedArgument, MappedCall, RefusedInputs, RefusedKey, RefusedOutputs
from jaxdoctor.runtime import frames, values
from jaxdoctor.runtime.crash import Call, Crash
from jaxdoctor.runtime.observer import Observer, ObserverContext
from jaxdoctor.runtime.trees import describe, describe_value, typed_leaf

_ENTRIES = (jax_frames.VMAP_CALL, *jax_frames.PMAP_CALLS, *libraries.VMAP_CALLS)


class MappingErrors(Observer):
    def facts(self, context: ObserverContext) -> Iterator[object]:
        for crash in context.crashes:
            if (
                crash.tail
                and crash.kinds & {"ValueError", "TypeError", "IndexError"}
                and (fact := _read(crash, context))
            ):
                yield fact
                return
        yield from itertools.islice(filter(None, map(_refused_key, context.crashes)), 1)


def _refused_key(crash: Crash) -> RefusedKey | None:
    """The innermost `vmap` around a draw that was given several keys."""
    if not crash.kinds & {"ValueError", "TypeError"} or messages.SEVERAL_KEYS not in crash.text:
        return None
    for index, call in reversed(list(enumerate(crash.calls))):
        if call.is_one_of(jax_frames.VMAP_CALL) and {"args", "in_axes"} <= _scope(call).keys():
            mapped = replace(_call(crash, 0, call.locals), stack=crash.stack_above(index))
            axes = describe_value(call.locals["in_axes"], _axis)
            return RefusedKey(RefusedInputs(mapped, axes, _arguments(mapped, call.locals), None), crash.stack)
    return None


def _read(crash: Crash, context: ObserverContext) -> RefusedInputs | RefusedOutputs | None:
    last = crash.tail[-1]
    if last.is_one_of(*jax_frames.VMAP) and "out_axes" not in crash.text:
        return RefusedInputs(_call(crash, 0, last.locals), describe_value(last.locals["in_axes"], _axis), (), None)
    entries = _entries(crash)
    if not entries:
        return None
    entry, scope = entries[-1], _scope(entries[-1])
    call = _call(crash, len(entries) - 1, scope)
    runs = (run for failed in context.crashes for run in failed.tail if run.is_one_of(jax_frames.RUN_MAPPED))
    outputs = (jax_frames.RUN_MAPPED.read(run.locals, "results") for run in runs)
    if (leaves := next((found for found in outputs if found is not None), None)) is not None:
        if entry.library != "jax" or (tree := jax_frames.mapped_structure(scope)) is None:
            return None
        results = describe(tree, leaves, _result)
        return RefusedOutputs(call, describe_value(scope["out_axes"], _axis), results)
    if any(inner.is_one_of(jax_frames.RUN_MAPPED) for inner in crash.tail[crash.tail.index(entry) :]):
        return None  # the arguments were accepted
    devices = _device_count(scope) if entry.is_one_of(*jax_frames.PMAP_CALLS) else None
    return RefusedInputs(call, describe_value(scope["in_axes"], _axis), _arguments(call, scope), devices)


def _arguments(call: MappedCall, scope: Mapping[str, Any]) -> tuple[MappedArgument, ...]:
    given, keywords = scope["args"], scope.get("kwargs") or {}
    static = scope.get(jax_frames.PMAP_STATICS, ())
    named = [*call.parameters[: len(given)], *(f"args[{index}]" for index in range(len(call.parameters), len(given)))]
    arguments = [
        MappedArgument(name, Tree("None") if index in static else describe_value(value))
        for index, (name, value) in enumerate(zip(named, given, strict=True))
    ]
    arguments += [MappedArgument(name, describe_value(value), keyword=True) for name, value in keywords.items()]
    return tuple(arguments)


def _entries(crash: Crash) -> list[Call]:
    """One frame for each of the user's maps. A library's own stands for the `jax.vmap` that it calls."""
    found, is_wrapped = [], False
    for call in crash.tail:
        if call.is_one_of(*_ENTRIES) and {"args", "in_axes"} <= _scope(call).keys():
            found += [] if is_wrapped and call.library == "jax" else [call]
            is_wrapped = call.library != "jax"
    return found


def _scope(call: Call) -> Mapping[str, Any]:
    """A frame's variables, with the options of its map under the names that `jax.vmap` gives them."""
    if call.library == "equinox":
        return {**libraries.equinox_vmap_options(values.attributes(call.locals.get("self"))), **call.locals}
    return {**call.locals, **jax_frames.pmap_options(call.locals)}


def _call(crash: Crash, depth: int, scope: Mapping[str, Any]) -> MappedCall:
    is_linen = (
        libraries.LINEN_VMAP.read(scope, "scopes") is not None
    )  # its function takes scopes, not the user's arguments
    given = None if is_linen else jax_frames.mapped_function(scope)
    return MappedCall(crash.stack, depth, frames.site_of_function(given), _parameters(given))


def _parameters(function: Any) -> tuple[str, ...]:
    if values.unwrap(function) is None and type(method := values.attribute(function, "__call__")) is MethodType:
        function = method
    try:
        parameters = inspect.signature(function).parameters.values() if values.unwrap(function) else ()
    except (TypeError, ValueError):
        return ()
    return tuple(parameter.name for parameter in parameters if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD)


def _axis(value: Any, index: int) -> Tree:
    return Tree(type(value).__name__, axis=value if type(value) is int else None, index=index)


def _result(value: Any, index: int) -> Tree:
    axis = value.batch_dim if type(value).__name__ == jax_objects.BATCH_TRACER else None
    return replace(typed_leaf(value, index), axis=axis)


def _device_count(scope: Mapping[str, Any]) -> int:
    import jax

    return len(scope.get("devices") or jax.local_devices(backend=scope.get("backend")))
