"""Reads Python frames: whose they are, where they stand, and which transformation they belong to."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any

from jaxdoctor.evidence.core import Site, Stack
from jaxdoctor.runtime import values
from jaxdoctor.source import modules
from jaxdoctor.source.ownership import is_user_file
from jaxdoctor.source.ownership import library_of as library_of

# The function of JAX's that a call to each transformation passes through, by file name and function name.
_ENTRY_POINTS = {
    ("pjit.py", "cache_miss"): "jax.jit",
    ("pjit.py", "jit_trace"): "jax.jit",
    ("pjit.py", "jit_eval_shape"): "jax.eval_shape",
    ("api.py", "grad_f"): "jax.grad",
    ("api.py", "grad_f_aux"): "jax.grad",
    ("api.py", "value_and_grad_f"): "jax.value_and_grad",
    ("api.py", "jacfun"): "jax.jacobian",
    ("api.py", "jvp"): "jax.jvp",
    ("api.py", "vjp"): "jax.vjp",
    ("api.py", "linearize"): "jax.linearize",
    ("api.py", "vmap_f"): "jax.vmap",
    ("api.py", "eval_shape"): "jax.eval_shape",
    ("api.py", "make_jaxpr_f"): "jax.make_jaxpr",
    ("api.py", "cache_miss"): "jax.pmap",
    ("pmap.py", "wrapped"): "jax.pmap",
    ("shard_map.py", "wrapped"): "jax.shard_map",
    ("ad_checkpoint.py", "fun_remat"): "jax.checkpoint",
    ("ad_checkpoint.py", "_remat3"): "jax.checkpoint",
    ("loops.py", "scan"): "jax.lax.scan",
    ("loops.py", "scan3"): "jax.lax.scan",
    ("loops.py", "map"): "jax.lax.map",
    ("loops.py", "while_loop"): "jax.lax.while_loop",
    ("loops.py", "fori_loop"): "jax.lax.fori_loop",
    ("conditionals.py", "cond"): "jax.lax.cond",
    ("conditionals.py", "_cond"): "jax.lax.cond",
    ("conditionals.py", "switch"): "jax.lax.switch",
    ("ode.py", "odeint"): "jax.experimental.ode.odeint",
}
_ENTRY_POINT_NAMES = frozenset(function for _, function in _ENTRY_POINTS)
# A trace that opens under one of these transforms a finished jaxpr, and runs none of the user's Python.
_JAXPR_PASSES = frozenset({"process_primitive", "backward_pass", "backward_pass3", "lower_jaxpr_to_module"})
_BUILT_ON: dict[str | None, tuple[str, ...]] = {
    "jax.grad": ("jax.value_and_grad", "jax.vjp"),
    "jax.value_and_grad": ("jax.vjp",),
    "jax.jacobian": ("jax.vmap", "jax.jvp", "jax.vjp"),
    "jax.pmap": ("jax.jit", "jax.shard_map"),
    "jax.eval_shape": ("jax.jit",),
    "jax.make_jaxpr": ("jax.jit",),
    "jax.lax.map": ("jax.lax.scan",),
    "jax.lax.fori_loop": ("jax.lax.scan", "jax.lax.while_loop"),
}


def is_user(code: CodeType) -> bool:
    return is_user_file(code.co_filename)


def transformation_of(code: CodeType) -> str | None:
    return _transformation(code.co_filename, code.co_name)


@lru_cache(maxsize=4096)
def _transformation(filename: str, function: str) -> str | None:
    return _ENTRY_POINTS.get((os.path.basename(filename), function)) if library_of(filename) == "jax" else None


def transformations_in(codes: Iterable[CodeType]) -> Iterator[tuple[int, str]]:
    """The transformations in a stack, outermost first, with the index of the frame at which each was called.

    Those that JAX applies for its own ends are left out, such as the `scan` that serves a `fori_loop`.
    """
    previous = None
    for index, code in enumerate(codes):
        if library_of(code.co_filename) != "jax":
            previous = None
        elif (name := transformation_of(code)) and name != previous and name not in _BUILT_ON.get(previous, ()):
            previous = name
            yield index, name


def transformation_around(opener: FrameType, limit: FrameType | None) -> tuple[str | None, FrameType | None]:
    """The outermost transformation in the run of JAX's frames that opened a trace, and the frame that called them."""
    outermost = None
    frame: FrameType | None = opener
    while frame is not None and frame is not limit:
        code = frame.f_code
        name = code.co_name
        if library_of(code.co_filename) != "jax" and name != "__enter__":
            break
        if name in _JAXPR_PASSES:
            return None, None
        if name in _ENTRY_POINT_NAMES:
            outermost = transformation_of(code) or outermost
        frame = frame.f_back
    return outermost, frame


def users_places(frame: FrameType | None) -> list[tuple[str, int, int]]:
    """The two innermost, which tell the calls of a helper apart."""
    places: list[tuple[str, int, int]] = []
    while frame is not None and len(places) < 2:
        code = frame.f_code
        if is_user_file(code.co_filename):
            places.append((code.co_filename, code.co_firstlineno, frame.f_lasti))
            if code.co_name == "<module>":
                break
        frame = frame.f_back
    return places


def site_at(code: CodeType, offset: int) -> Site:
    """The site of the instruction at a byte offset, as `f_lasti` gives it."""
    line, end_line, column, end_column = next(itertools.islice(code.co_positions(), max(offset, 0) // 2, None))
    line = line or code.co_firstlineno
    position = line, end_line or line, column, end_column
    digest = None if code.co_qualname == "<module>" else modules.digest(code)
    return Site(code.co_filename, code.co_qualname, code.co_firstlineno, *position, digest=digest)


def site_of_code(code: CodeType) -> Site:
    """A site inside a function, by which `Program.function` finds it even among lambdas on one line."""
    spots = (index for index, (_, _, start, end) in enumerate(code.co_positions()) if end and start != end)
    if (spot := next(spots, None)) is None:  # Python 3.12 keeps no columns for `lambda: 0`
        return replace(site_at(code, 0), constant=repr(code.co_consts[-1]))
    return site_at(code, 2 * spot)


def site_of_function(function: object) -> Site | None:
    """Of the user's function inside transformations, partials and bound methods. None for a library's."""
    found = values.unwrap(function)
    return site_of_code(found.__code__) if found and is_user(found.__code__) else None


def outward(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def user_stack(frame: FrameType | None) -> Stack:
    return stack_of((each.f_code, each.f_lasti) for each in outward(frame))


def stack_of(instructions: Iterable[tuple[CodeType, int]]) -> Stack:
    """The user's part of a stack that is given innermost first, as far out as the cell or script."""
    sites = []
    for code, offset in instructions:
        if is_user(code):
            sites.append(site_at(code, offset))
            if code.co_qualname == "<module>":
                break
    return tuple(reversed(sites))


def recorded_instructions(source_info: Any) -> list[tuple[CodeType, int]]:
    """The stack, innermost first, that JAX keeps in an equation's `source_info` or a tracer's `_line_info`."""
    traceback = getattr(source_info, "traceback", None)
    return list(zip(*traceback.raw_frames(), strict=True)) if traceback else []


def recorded_stack(source_info: Any) -> Stack:
    return stack_of(recorded_instructions(source_info))
