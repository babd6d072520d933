"""Reads the frames around a use of a PRNG key: whose call it is, and what else varies there."""

from __future__ import annotations

import contextlib
import os
from functools import partial
from types import CodeType, FrameType, FunctionType
from typing import Any

from jaxdoctor.compat import jax_objects, libraries
from jaxdoctor.runtime import frames, values
from jaxdoctor.runtime.tracing import OpenTrace

Instructions = tuple[tuple[CodeType, int], ...]  # the user's frames, innermost first


def jax_frame(frame: FrameType) -> FrameType:
    """A trial has a wrapper of its own around ours."""
    return next(outer for outer in frames.outward(frame) if frames.library_of(outer.f_code.co_filename) == "jax")


def users_call(function: FrameType) -> FrameType | None:
    """The user's frame that called one of `jax.random`'s functions, at most through code that hands a key on."""
    for frame in frames.outward(function.f_back):
        filename = frame.f_code.co_filename
        if filename == function.f_code.co_filename and frame.f_code.co_name not in ("key", "PRNGKey"):
            return None
        if not _hands_key_on(frame.f_code):
            return frame if frames.is_user(frame.f_code) else None
    return None


def _hands_key_on(code: CodeType) -> bool:
    library = frames.library_of(code.co_filename)
    if library == "numpyro":  # not `numpyro.sample`, whose key is a handler's
        is_distribution = os.path.dirname(code.co_filename).endswith("distributions")
        return is_distribution and code.co_name in libraries.NUMPYRO_SAMPLERS
    # Equinox's layers run inside `jax.named_scope`, which older versions apply through contextlib.
    return library in ("jax", "equinox") or code.co_filename == contextlib.__file__


def linen_apply(fold_in: FrameType) -> tuple[int, FrameType] | None:
    """Where linen derives a layer's key from one of `rngs`: the layer's number, and the user's call of `apply`."""
    deriving = next(frame for frame in frames.outward(fold_in) if frames.library_of(frame.f_code.co_filename) != "jax")
    if not frames.is_one_of(deriving.f_code, libraries.LINEN_FOLD_IN):
        return None
    layer = libraries.LINEN_FOLD_IN.read(deriving.f_locals, "layer")
    outer = (frame for frame in frames.outward(deriving) if frame.f_code.co_qualname == "Module.apply")
    caller = next((frame for frame in frames.outward(next(outer, None)) if frames.is_user(frame.f_code)), None)
    return (layer, caller) if caller and layer is not None else None


def instructions(caller: FrameType) -> Instructions:
    """Empty under `%timeit`, which repeats its code on purpose."""
    found = []
    for frame in frames.outward(caller):
        code = frame.f_code
        if code.co_filename == "<magic-timeit>":
            return ()
        if frames.is_user(code):
            found.append((code, frame.f_lasti))
            if code.co_qualname == "<module>":
                break
    return tuple(found)


def settings(caller: FrameType) -> tuple[frozenset[str], frozenset[str]]:
    """The user's variables that a loop may be sweeping over: those that hold floats, then strings or functions."""
    held: dict[str, Any] = {}
    for frame in frames.outward(caller):
        if frames.is_user(code := frame.f_code):
            local = frame.f_locals
            held = {
                name: local[name] for name in (*code.co_names, *code.co_varnames, *code.co_cellvars) if name in local
            } | held
    is_choice = (str, FunctionType, type, partial)
    return (
        frozenset(name for name, value in held.items() if _is_number(value)),
        frozenset(name for name, value in held.items() if issubclass(type(value), is_choice) or values.unwrap(value)),
    )


def maps_numbers(body: OpenTrace, caller: FrameType) -> bool:
    inside = [frame for frame in frames.outward(caller) if frames.is_user(frame.f_code)]
    function = body.site.function if body.site else None
    mapped = [
        value
        for frame in inside
        if function
        and (frame.f_code.co_qualname, frame.f_code.co_firstlineno) == (function.function, function.first_line)
        for name in frame.f_code.co_varnames[: frame.f_code.co_argcount]
        if values.is_tracer(value := frame.f_locals.get(name, values.MISSING))
        and jax_objects.trace_of(value) is body.jax_trace
    ]
    return bool(mapped) and all(map(_is_number, mapped))


def _is_number(value: Any) -> bool:
    kind = values.array_type(value)
    return type(value) is float or (kind is not None and not kind.shape and "float" in kind.dtype)
