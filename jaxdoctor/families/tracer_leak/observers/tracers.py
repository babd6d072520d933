"""Where a tracer came from, and whether its trace had ended."""

from __future__ import annotations

import re
from collections.abc import Iterator
from types import CodeType
from typing import Any

from jaxdoctor import transforms
from jaxdoctor.compat import jax_objects
from jaxdoctor.evidence.core import Site
from jaxdoctor.families.tracer_leak.facts import OwningTrace
from jaxdoctor.runtime import frames, values
from jaxdoctor.runtime.crash import Crash

_SOURCE_INFO = re.compile(r"(\S+) at (.+):(\d+)$")


def layers(tracer: Any) -> Iterator[Any]:
    """The tracer, then those inside it: under `jit(grad(f))`, one of grad's holds one of jit's."""
    while values.is_tracer(tracer):
        yield tracer
        tracer = jax_objects.inner_value(values.attributes(tracer))


def creation(tracer: Any) -> list[tuple[CodeType, int]]:
    """The stack that made it, innermost first. JAX keeps none for a tracer of grad alone."""
    held = map(values.attributes, layers(tracer))
    recorded = (frames.recorded_instructions(jax_objects.source_info(attributes)) for attributes in held)
    return next(filter(None, recorded), [])


def origin(tracer: Any) -> OwningTrace:
    """From the tracer alone, for a trace that was not watched."""
    debug_info = jax_objects.debug_info(values.attributes(tracer))
    if debug_info is None:
        return OwningTrace(
            transforms.TABLE[jax_objects.TRACER_CLASSES.get(type(tracer).__name__, "grad")].name, (), None
        )
    # Newer versions cut a recorded stack off where the trace began.
    kinds = (kind for word, kind in jax_objects.TRACED_FOR.items() if word in debug_info.traced_for)
    name = transforms.TABLE[next(kinds, "jit")].name
    stack = creation(tracer)[::-1]
    users = [index for index, (code, _) in enumerate(stack) if frames.is_user(code)]
    starts = [index for index, found in frames.transformations_in(code for code, _ in stack) if found == name]
    is_argument = values.attributes(tracer).get("parent") is None
    start = max((index for index in starts if is_argument or (users and index < users[-1])), default=0)
    inside = (frames.site_at(*stack[index]) for index in users if index >= start)
    function = next((site for site in inside if site.function != "<module>"), None) or _named_function(debug_info)
    return OwningTrace(name, frames.stack_of(reversed(stack[:start])), function)


def _named_function(debug_info: Any) -> Site | None:
    match = _SOURCE_INFO.match(debug_info.func_src_info or "")
    return Site(match[2], match[1], int(match[3]), int(match[3]), int(match[3])) if match else None


def traces_open_at(crash: Crash) -> set[int]:
    """The ids of the traces that were running someone's function when the error was raised."""
    last = max((index for index, call in enumerate(crash.calls) if call.library != "jax"), default=0)
    held = (value for call in crash.calls[:last] if call.library == "jax" for value in call.locals.values())
    return {id(value) for value in held if values.is_instance(value, "jax.core", "Trace")}


def named_by(crash: Crash) -> list[Any]:
    """The tracers that the innermost library frame with any had in hand."""
    for call in reversed(crash.tail):
        direct = list(call.locals.values())
        listed = (member for value in direct if type(value) in (list, tuple) for member in value)
        if found := [*filter(values.is_tracer, direct)] or [*filter(values.is_tracer, listed)]:
            return found
    return []
