"""Sees the user's calls of `lax` loops, which reuse the trace of a function as `jit` does."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from types import FrameType
from typing import Any

from jaxdoctor.runtime import frames
from jaxdoctor.runtime.hooks import AnyFunction, Hooks
from jaxdoctor.runtime.tracing import Tracing

# What a loop's frame calls each of its functions, the trace of it, and the arrays that are built into that.
_LOCALS = {
    "scan": [("f", "jaxpr", "consts")],
    "while_loop": [("body_fun", "body_jaxpr", "body_consts"), ("cond_fun", "cond_jaxpr", "cond_consts")],
}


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
            if frame.f_code.co_name in _LOCALS:
                tracing.guarded(seen, frame)
            return check(allowed, effects)

        return wrapper

    # A loop checks its effects once it has its traces, so our frame is never around the user's function.
    hooks.wrap(sys.modules["jax._src.effects"].EffectTypeSet, "filter_not_in", on_check)


def _bodies(name: str, loop: FrameType) -> Iterator[LoopBody]:
    local = loop.f_locals
    found = [[local[each] for each in names] for names in _LOCALS[loop.f_code.co_name]]
    if name == "jax.lax.fori_loop":  # it hands a function of its own to one of the other two
        for frame in frames.outward(loop):
            if frames.transformation_of(frame.f_code) == name:
                yield LoopBody(name, frame.f_locals["body_fun"], *found[0][1:])
                return
    elif name == frames.transformation_of(loop.f_code):
        yield from (LoopBody(name, *each) for each in found)
