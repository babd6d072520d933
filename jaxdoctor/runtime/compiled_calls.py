"""Sees calls of compiled functions: those that trace, and a bounded sample of those that the cache serves."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import FrameType
from typing import Any

from jaxdoctor.runtime import frames, values
from jaxdoctor.runtime.hooks import AnyFunction, Hooks
from jaxdoctor.runtime.identity import is_hashed_by_identity
from jaxdoctor.runtime.tracing import TraceSite, Tracing, is_jax_function

CACHED_CALLS = 1500  # watched after the cell starts and after each trace; then cached dispatch runs with no hook
_SAMPLE_BITS = 4  # the first 16 calls from a place are shown, and then 8 for each doubling of their number
_MOST_SITES = 2000
_CHEAP_LOOK = 0.0005  # in seconds of processor time; a place whose calls cost more to look at is sampled less
_LOOKING_SHARE = 0.01  # of the time since such a place's first call
_MOST_MARKED = 32  # traced arguments of one call
_PLAIN = (str, bytes, bool, int, float, type(None))
_THIN_WRAPPERS = ("jax", "equinox", "flax")


@dataclass(eq=False)
class CompiledCall:
    """A call that has just returned. Keep none of it."""

    function: Any  # what `jax.jit` was given
    options: Any
    arguments: Sequence[Any]
    keywords: Mapping[str, Any]
    result: Any
    caller: FrameType
    number: int  # of calls from this place, this one included
    # The rest is known only where the call went through JAX's Python.
    jaxpr: Any = None
    inputs: Sequence[Any] = ()  # a value for each of the jaxpr's inputs
    outputs: Sequence[Any] = ()  # and for each of its outputs
    traced: TraceSite | None = None  # None if an earlier trace served it
    seconds: float = 0.0  # to trace and compile

    @cached_property
    def is_users(self) -> bool:
        """The user's line made the call, at most through a wrapper such as `nnx.jit`."""
        for frame in frames.outward(self.caller):
            if frames.library_of(frame.f_code.co_filename) not in _THIN_WRAPPERS or "linen" in frame.f_code.co_filename:
                return frames.is_user(frame.f_code)
        return False

    @cached_property
    def variant(self) -> tuple[object, ...]:
        """Calls that differ in this are served by different traces."""
        numbers = {number % (len(self.arguments) or 1) for number in self.options.static_argnums}
        marked = sorted(numbers.union(range(min(len(self.arguments), _MOST_MARKED)))) if self.arguments else ()
        named = sorted(self.keywords)
        return (
            len(self.arguments),
            *(_mark(self.arguments[index], index in numbers) for index in marked),
            *((name, _mark(self.keywords[name], name in self.options.static_argnames)) for name in named),
        )


def is_sampled(number: int, bits: int = _SAMPLE_BITS) -> bool:
    """Whether to look at the call from one place that has this number."""
    return number % (1 << max(number.bit_length() - bits, 0)) == 0


def _mark(value: Any, is_static: bool) -> object:
    kind = type(value)
    if not is_static:
        return values.array_type(value) or kind
    if kind is tuple:
        return tuple(_mark(each, True) for each in value)
    return value if kind in _PLAIN else id(value) if is_hashed_by_identity(value) else kind


@dataclass
class _Place:
    """The calls of one function from one instruction, and what it has cost to look at them."""

    started: float
    calls: int = 0
    cheapest: float = math.inf  # not the last, which a garbage collection may have fallen into
    spent: float = 0.0

    @property
    def is_due(self) -> bool:
        if not is_sampled(self.calls):
            return False
        is_milestone = self.calls <= 4 or math.log2(self.calls) % 2 == 0  # then the 16th, the 64th and so on
        is_affordable = self.spent < _LOOKING_SHARE * (time.perf_counter() - self.started)
        return is_milestone or self.cheapest < _CHEAP_LOOK or is_affordable


class CompiledCalls:
    def __init__(self, tracing: Tracing, notify: Callable[..., None], thorough: bool) -> None:
        self._tracing, self._notify, self._thorough = tracing, notify, thorough
        self._places: dict[object, _Place] = {}
        self._left = 0
        self._busy = False  # an observer's own use of JAX is not shown to it

    def attach(self, hooks: Hooks) -> None:
        def on_miss(finish: AnyFunction) -> AnyFunction:
            def wrapper(*arguments: Any, **keywords: Any) -> Any:
                self._tracing.guarded(self._missed, sys._getframe(1))
                return finish(*arguments, **keywords)

            return wrapper

        # It runs last in a call that left the fast path, so our frame is never around the user's function.
        hooks.wrap(sys.modules["jax._src.pjit"], "_get_fastpath_data", on_miss)
        hooks.on_restore(lambda: _swap_post_hook(self._on_hit, None))
        self._resume()

    def _resume(self) -> None:
        self._left = CACHED_CALLS
        _swap_post_hook(None, self._on_hit)
        _uncover_post_hook(self._on_hit)

    def _on_hit(self, compiled: Any, arguments: Sequence[Any], keywords: Mapping[str, Any], result: Any) -> None:
        self._left -= 1
        if self._left <= 0 and not self._thorough:
            _swap_post_hook(self._on_hit, None)
            self._tracing.missed_cached_calls = True
        options = getattr(compiled, "_jit_info", None)
        if options is not None and not is_jax_function(options.fun_sourceinfo):
            self._tracing.guarded(self._hit, compiled._fun, options, arguments, keywords, result, sys._getframe(1))

    def _hit(self, function: Any, options: Any, arguments: Any, keywords: Any, result: Any, caller: FrameType) -> None:
        if self._is_shown(place := self._count(options, caller)):
            self._show(CompiledCall(function, options, arguments, keywords, result, caller, place.calls), place)

    def _missed(self, frame: FrameType) -> None:
        _uncover_post_hook(self._on_hit)
        local = frame.f_locals
        options = local.get("jit_info")  # none where a transformation runs a finished jaxpr
        if options is None or is_jax_function(options.fun_sourceinfo):
            return
        site, started = self._tracing.take_compiled(options.fun_sourceinfo)
        place = self._count(options, frame)
        if site is not None:
            self._resume()
        if site is not None or self._is_shown(place):
            given = local["fun"], options, local["args"], local["kwargs"], local.get("outs"), frame, place.calls
            seconds = time.perf_counter() - started if site else 0.0
            call = CompiledCall(*given, local["jaxpr"], local["args_flat"], local.get("out_flat", ()), site, seconds)
            self._show(call, place)

    def _count(self, options: Any, frame: FrameType) -> _Place:
        while not frames.is_user(frame.f_code) and frame.f_back:
            frame = frame.f_back
        if len(self._places) > _MOST_SITES:
            self._places.clear()
        key = options.fun_sourceinfo, frame.f_code.co_filename, frame.f_lineno, frame.f_lasti
        place = self._places.get(key) or self._places.setdefault(key, _Place(time.perf_counter()))
        place.calls += 1
        return place

    def _is_shown(self, place: _Place) -> bool:
        if self._thorough:
            return place.calls <= CACHED_CALLS or is_sampled(place.calls)
        return place.is_due

    def _show(self, call: CompiledCall, place: _Place) -> None:
        if self._busy:
            return
        self._busy, started = True, time.thread_time()
        try:
            self._notify("called", call)
        finally:
            self._busy = False
        cost = time.thread_time() - started
        place.spent += cost
        if call.traced is None:
            place.cheapest = min(place.cheapest, cost)


def _swap_post_hook(expected: AnyFunction | None, new: AnyFunction | None) -> None:
    """JAX calls one hook after each cached dispatch. `jax_debug_nans` uses it too, and goes first."""
    api = sys.modules["jax._src.api"]
    if hasattr(api, "_post_hook_state"):
        if api._post_hook_state.get_global() == expected:
            api._post_hook_state.set_global(new)
    elif api.jax_jit.global_state().post_hook == expected:
        api.jax_jit.global_state().post_hook = new


def _uncover_post_hook(ours: AnyFunction) -> None:
    """Leaving `jax.debug_nans(...)`, as some of JAX's own functions do, hides the global hook from that thread."""
    api = sys.modules["jax._src.api"]
    state = getattr(api, "_post_hook_state", None)
    if state is not None and state.value is None and state.get_global() == ours:
        state.set_local(api.config_ext.unset)
