"""Reads the arguments and axes of a `vmap` or `pmap` that failed before or after its function ran."""

from __future__ import annotations

import inspect
import itertools
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from types import MethodType
from typing import Any

from jaxdoctor.evidence.trees import Tree
from jaxdoctor.families.vmap_axes.facts import MappedArgument, MappedCall, RefusedInputs, RefusedKey, RefusedOutputs
from jaxdoctor.runtime import frames, values
from jaxdoctor.runtime.crash import Call, Crash
from jaxdoctor.runtime.observer import Observer, ObserverContext
from jaxdoctor.runtime.trees import describe, describe_value, typed_leaf

# The frames through which a call to each library's form passes, by library and function name.
_ENTRIES = {
    ("jax", "vmap_f"): "vmap",
    ("jax", "cache_miss"): "pmap",
    ("jax", "wrapped"): "pmap",
    ("flax", "vmap_wrapper"): "vmap",
    ("flax", "simple_vmap_wrapper"): "vmap",
    ("flax", "inner"): "vmap",
    ("equinox", "__call__"): "vmap",
}
_FUNCTIONS = ("fun", "f", "fn")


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
    if not crash.kinds & {"ValueError", "TypeError"} or "single key" not in crash.text:
        return None
    for index, call in reversed(list(enumerate(crash.calls))):
        if (call.library, call.name) == ("jax", "vmap_f") and {"args", "in_axes"} <= _scope(call).keys():
            mapped = replace(_call(crash, 0, call.locals), stack=crash.stack_above(index))
            axes = describe_value(call.locals["in_axes"], _axis)
            return RefusedKey(RefusedInputs(mapped, axes, _arguments(mapped, call.locals), None), crash.stack)
    return None


def _read(crash: Crash, context: ObserverContext) -> RefusedInputs | RefusedOutputs | None:
    last = crash.tail[-1]
    if last.library == "jax" and last.name in ("vmap", "_vmap") and "out_axes" not in crash.text:
        return RefusedInputs(_call(crash, 0, last.locals), describe_value(last.locals["in_axes"], _axis), (), None)
    entries = _entries(crash)
    if not entries:
        return None
    entry, scope = entries[-1], _scope(entries[-1])
    call = _call(crash, len(entries) - 1, scope)
    batched = next(
        (c for each in context.crashes for c in each.tail if c.name == "_batch_inner" and "outs" in c.locals), None
    )
    if batched is not None:
        if entry.library != "jax" or (tree := _out_tree(scope)) is None:
            return None
        results = describe(tree, batched.locals["outs"], _result)
        return RefusedOutputs(call, describe_value(scope["out_axes"], _axis), results)
    if any(each.name == "_batch_inner" for each in crash.tail[crash.tail.index(entry) :]):
        return None  # the arguments were accepted
    devices = _device_count(scope) if _ENTRIES[entry.library or "", entry.name] == "pmap" else None
    return RefusedInputs(call, describe_value(scope["in_axes"], _axis), _arguments(call, scope), devices)


def _arguments(call: MappedCall, scope: Mapping[str, Any]) -> tuple[MappedArgument, ...]:
    given, keywords = scope["args"], scope.get("kwargs") or {}
    static = scope.get("static_broadcasted_tuple", ())
    named = [*call.parameters[: len(given)], *(f"args[{index}]" for index in range(len(call.parameters), len(given)))]
    arguments = [
        MappedArgument(name, Tree("None") if index in static else describe_value(value), variables=_variables(value))
        for index, (name, value) in enumerate(zip(named, given, strict=True))
    ]
    arguments += [MappedArgument(name, describe_value(value), keyword=True) for name, value in keywords.items()]
    return tuple(arguments)


def _out_tree(scope: Mapping[str, Any]) -> Any:
    if "out_tree_cell" in scope:  # from JAX 0.12.2
        return next(iter(scope["out_tree_cell"]), None)
    return scope["out_tree"]() if "out_tree" in scope else None


def _variables(module: Any) -> tuple[tuple[str, tuple[int, ...]], ...]:
    import jax

    parts = sys.modules["flax.nnx"].iter_graph(module) if values.is_instance(module, "flax.nnx", "Module") else ()
    variables = (part for _, part in parts if values.is_instance(part, "flax.nnx", "Variable"))
    return tuple(
        (type(each).__name__, getattr(leaf, "shape", ())) for each in variables for leaf in jax.tree.leaves(each)
    )


def _entries(crash: Crash) -> list[Call]:
    """One frame for each of the user's maps. A library's own stands for the `jax.vmap` that it calls."""
    found, is_wrapped = [], False
    for call in crash.tail:
        if (call.library, call.name) in _ENTRIES and {"args", "in_axes"} <= _scope(call).keys():
            found += [] if is_wrapped and call.library == "jax" else [call]
            is_wrapped = call.library != "jax"
    return found


def _scope(call: Call) -> Mapping[str, Any]:
    scope = dict(call.locals)
    if call.library == "jax" and "infer_params" in scope:  # `pmap` keeps its options in this closure
        scope |= inspect.getclosurevars(scope["infer_params"]).nonlocals
    if call.library == "jax" and "prepare_pmap_fn" in scope:  # and in this partial on older versions
        names = ("fun", "in_axes", "out_axes", "static_broadcasted_tuple", "donate_tuple", "devices", "backend")
        scope |= dict(zip(names, scope["prepare_pmap_fn"].args, strict=False))
    if call.library == "equinox" and "_in_axes" in (own := values.attributes(scope.get("self"))):
        scope = {"in_axes": own["_in_axes"], **scope, "fun": own["_fun"]}
    return scope


def _call(crash: Crash, depth: int, scope: Mapping[str, Any]) -> MappedCall:
    is_linen = "scope_fn" in scope  # its function takes scopes, not the user's arguments
    given = None if is_linen else next((scope[name] for name in _FUNCTIONS if name in scope), None)
    given = values.attributes(scope.get("wrapped_fun")).get("f", given)
    return MappedCall(crash.stack, depth, frames.site_of_function(given), _parameters(given))


def _parameters(function: Any) -> tuple[str, ...]:
    if values.unwrap(function) is None and type(method := values.attribute(function, "__call__")) is MethodType:
        function = method
    try:
        parameters = inspect.signature(function).parameters.values() if values.unwrap(function) else ()
    except (TypeError, ValueError):
        return ()
    return tuple(each.name for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD))


def _axis(value: Any, index: int) -> Tree:
    return Tree(type(value).__name__, axis=value if type(value) is int else None, index=index)


def _result(value: Any, index: int) -> Tree:
    axis = value.batch_dim if type(value).__name__ == "BatchTracer" else None
    return replace(typed_leaf(value, index), axis=axis)


def _device_count(scope: Mapping[str, Any]) -> int:
    import jax

    return len(scope.get("devices") or jax.local_devices(backend=scope.get("backend")))
