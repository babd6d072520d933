"""Sees the user's calls of `lax` loops, which reuse the trace of a function as `jit` does."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from types import FrameType
from typing import Any

from jaxdoctor.compat import jax_objects, lax_frames
from jaxdoctor.runtime import frames
from jaxdoctor.runtime.hooks import AnyFunction, Hooks
from jaxdoctor.runtime.tracing import Tracing

_LOOPS = {loop.name: loop for loop in (lax_frames.SCAN, lax_frames.WHILE_LOOP)}


@dataclass(frozen=True)
class LoopBody:
    """A function that a loop is about to run. Keep none of it."""

    loop: str
    function: Any
    jaxpr: Any  # the same object for as long as JAX reuses the trace
    constants: Sequence[Any]


def on_loop(hooks: Hooks, tracing: Tracing, callback: Callable[[FrameType, Iterator[LoopBody]], None]) -> None:
    """Calls back with the user's frame, and the bodies, which cost nothing until they are asked for."""

    def seen(loop: FrameType) -> None:
        name, caller = frames.transformation_around(loop, None)
        if name and caller and frames.is_user(caller.f_code):
            callback(caller, _bodies(name, loop))

    def on_check(check: AnyFunction) -> AnyFunction:
        def wrapper(allowed: Any, effects: Any) -> Any:
            frame = sys._getframe(1)
            while frame.f_code is sys._getframe().f_code and frame.f_back:  # another observer wraps it too
                frame = frame.f_back
            if frame.f_code.co_name in _LOOPS:
                tracing.guarded(seen, frame)
            return check(allowed, effects)

        return wrapper

    # Our frame is never around the user's function, which has been traced by then.
    hooks.wrap_private(jax_objects.CHECK_EFFECTS, on_check)


def _bodies(name: str, loop: FrameType) -> Iterator[LoopBody]:
    read = partial(_LOOPS[loop.f_code.co_name].require, loop.f_locals)
    if name == "jax.lax.fori_loop":  # it hands a function of its own to one of the other two
        fori_loop = next(frame for frame in frames.outward(loop) if frames.transformation_of(frame.f_code) == name)
        body = lax_frames.FORI_LOOP.require(fori_loop.f_locals, "body")
        yield LoopBody(name, body, read("jaxpr"), read("constants"))
    elif name == frames.transformation_of(loop.f_code):
        yield LoopBody(name, read("body"), read("jaxpr"), read("constants"))
        if name == "jax.lax.while_loop":
            yield LoopBody(name, read("test"), read("test_jaxpr"), read("test_constants"))
