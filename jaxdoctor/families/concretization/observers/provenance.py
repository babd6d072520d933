"""Follows a tracer back to the arguments, draws and operations that it was computed from."""

from __future__ import annotations

import dataclasses
import inspect
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from jaxdoctor import transforms
from jaxdoctor.compat import jax_frames, jax_objects
from jaxdoctor.evidence.core import Site
from jaxdoctor.families.concretization.facts import Provenance, TracedArgument
from jaxdoctor.runtime import frames, values
from jaxdoctor.runtime.crash import Crash

_MOST_TRACERS = 5000
_TAKE_STATICS = tuple(transforms.TABLE[kind].name for kind in ("jit", "checkpoint", "pmap"))


def origin(tracers: list[Any], crash: Crash) -> Provenance | None:
    """None for a tracer whose trace had ended, which is a leak."""
    owner = _entry(_innermost(tracers[0]), crash)
    if owner is None:
        return None
    arguments: dict[TracedArgument, None] = {}
    steps: list[Site] = []
    draw, has_inputs = None, False
    pending, seen = list(tracers), set[int]()
    while pending and len(seen) < _MOST_TRACERS:
        tracer = pending.pop()
        if id(tracer) in seen:
            continue
        seen.add(id(tracer))
        if type(tracer).__name__ != jax_objects.JAXPR_TRACER:  # mapped or differentiated: these keep no history
            has_inputs = True
            arguments.update(dict.fromkeys(_opaque(tracer, crash)))
        elif (equation := tracer.parent) is not None:
            site = frames.recorded_stack(equation.source_info)[-1:]
            steps += site
            if any(map(_is_draw, frames.recorded_instructions(equation.source_info))):
                draw = draw or next(iter(site), None)
            pending += equation.in_tracers
        elif (path := jax_objects.input_path(tracer)) is not None:
            has_inputs = True
            for argument, outer in _argument(tracer, path, crash):
                arguments[argument] = None
                pending += outer
        elif values.is_tracer(captured := jax_objects.captured_value(tracer)):
            pending.append(captured)
    index, name = owner
    is_constant = not (has_inputs or draw or pending)
    ordered = tuple(dict.fromkeys(reversed(steps)))
    return Provenance(name, crash.stack_above(index), tuple(arguments), draw, ordered, is_constant)


def _innermost(tracer: Any) -> Any:
    """Differentiation passes values through, so under `jit(grad(f))` it is `jit` that hides them."""
    while values.is_tracer(primal := values.attributes(tracer).get("primal")):
        tracer = primal
    return tracer


def _entry(tracer: Any, crash: Crash) -> tuple[int, str] | None:
    """The transformation that opened a tracer's trace, and the index of its first frame."""
    trace = jax_objects.trace_of(tracer)
    for index, call in enumerate(crash.calls):
        if call.library == "jax" and any(value is trace for value in call.locals.values()):
            entries = [entry for entry in crash.transformations if entry[0] <= index]
            return entries[-1] if entries else (index, "a JAX transformation")
    return None


def _is_draw(instruction: tuple[Any, int]) -> bool:
    filename = instruction[0].co_filename
    return frames.library_of(filename) == "jax" and re.search(r"[/\\]random(\.py$|[/\\])", filename) is not None


def _opaque(tracer: Any, crash: Crash) -> Iterator[TracedArgument]:
    if entry := _entry(tracer, crash):
        yield TracedArgument(entry[1], crash.stack_above(entry[0]), None, "")


def _argument(tracer: Any, path: str, crash: Crash) -> Iterator[tuple[TracedArgument, list[Any]]]:
    """The argument behind an input, and the tracers that were passed in it."""
    entry = _entry(tracer, crash)
    if entry is None:
        return
    index, name = entry
    function = next((frames.site_of_code(call.frame.f_code) for call in crash.calls[index:] if call.is_user), None)
    argument = TracedArgument(name, crash.stack_above(index), function, path)
    for label, slot, value in _passed(crash, index) if name in _TAKE_STATICS else ():
        if re.match(rf"{re.escape(label)}($|[.\[])", path):
            outer = [value] if values.is_tracer(value) else []
            constant, field = _constant(value), _field(value, path.removeprefix(label))
            yield dataclasses.replace(argument, slot=slot, constant=constant, field=field, forwarded=bool(outer)), outer
            return
    yield argument, []


def _passed(crash: Crash, index: int) -> Iterable[tuple[str, int | str, Any]]:
    """What a transformed function was called with: JAX's name for each argument, its slot and its value."""
    read = partial(jax_frames.JIT_CALL.read, crash.calls[index].locals)
    signature = getattr(read("options"), "fun_signature", None)
    if signature is None and (function := values.unwrap(read("function"))):
        signature = inspect.signature(function)
    if signature is None:
        return
    kinds = {parameter.kind: name for name, parameter in signature.parameters.items()}
    named = [name for name, given in signature.parameters.items() if given.kind <= given.POSITIONAL_OR_KEYWORD]
    for position, value in enumerate(read("arguments", ())):
        rest = f"{kinds.get(inspect.Parameter.VAR_POSITIONAL)}[{position - len(named)}]"
        yield named[position] if position < len(named) else rest, position, value
    for keyword, value in read("keywords", {}).items():
        yield keyword, keyword, value
        yield f"{kinds.get(inspect.Parameter.VAR_KEYWORD)}[{keyword!r}]", keyword, value


def _field(value: Any, path: str) -> tuple[str, str] | None:
    if not re.fullmatch(r"(\.\w+)+", path):
        return None
    for name in path.split(".")[1:]:
        owner, value = value, values.attribute(value, name)
    return (type(owner).__name__, name) if _constant(value) else None


def _constant(value: Any) -> str | None:
    """The text of a value that could be static: a Python scalar, or a tuple or frozen dataclass of them."""
    if value is None or type(value) in (bool, int, float, str) or values.is_instance(value, "numpy", "generic"):
        return str(value)
    if issubclass(type(value), tuple):
        members = list(tuple.__iter__(value))
    elif values.is_frozen_dataclass(value):
        members = list(values.attributes(value).values())
    else:
        return None
    spelled = [_constant(member) for member in members]
    return None if None in spelled else f"({', '.join(map(str, spelled))})"
