"""Reads a jaxpr for the user's expressions behind it, such as the one that gave an output its shape or its dtype."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from jaxdoctor.evidence.control_flow import Operation
from jaxdoctor.evidence.core import Stack
from jaxdoctor.runtime import frames, values

# What `jax.numpy` puts before an operation to make its operands agree.
_PREPARATIONS = ("broadcast_in_dim", "convert_element_type")


class Dataflow:
    def __init__(self, jaxpr: Any) -> None:
        self._jaxpr = getattr(jaxpr, "jaxpr", jaxpr)
        self._makers = {id(made): equation for equation in self._jaxpr.eqns for made in equation.outvars}

    def stacks(self) -> Iterator[Stack]:
        return (frames.recorded_stack(equation.source_info) for equation in self._jaxpr.eqns)

    def origin(self, output: int, attribute: str, source: int | None = None) -> Operation | None:
        """Walks back from an output for as long as `attribute`, "shape" or "dtype", stays the same.

        `source` counts from the end of the inputs. Given it, the walk keeps to values that depend on that input.
        """
        value = self._jaxpr.outvars[output]
        wanted = getattr(value.aval, attribute)
        allowed = self._dependents(self._jaxpr.invars[source]) if source else set()
        allowed = allowed if id(value) in allowed else set(self._makers)
        equation = None
        while value is not None and id(value) in self._makers:
            equation = self._makers[id(value)]
            same = (each for each in equation.invars if getattr(each.aval, attribute, None) == wanted)
            value = next((each for each in same if id(each) in allowed), None)
        return self._operation(equation) if equation is not None else None

    def crossings(self, output: int) -> tuple[Operation, ...]:
        """The operations behind an output that spread a column into a square, earliest first, if one meets a row."""
        last = self._jaxpr.outvars[output]
        behind, found, is_crossed = {id(last)}, [], False
        for equation in reversed(self._jaxpr.eqns):
            if not any(id(made) in behind for made in equation.outvars):
                continue
            behind.update(map(id, equation.invars))
            shape: tuple[int, ...] = getattr(equation.outvars[0].aval, "shape", ())
            is_square = len(shape) > 1 and shape[-1] == shape[-2] > 1 and shape[-1] in last.aval.shape
            if is_square and len(equation.invars) > 1 and equation.primitive.name != "dot_general":
                made = self._operation(equation)
                if (*shape[:-1], 1) in made.shapes:
                    found.append(made)
                    is_crossed |= shape[-1:] in made.shapes or shape[:-1] in made.shapes
        return tuple(found[::-1]) if is_crossed else ()

    def _dependents(self, source: Any) -> set[int]:
        found = {id(source)}
        for equation in self._jaxpr.eqns:
            if any(id(each) in found for each in equation.invars):
                found.update(map(id, equation.outvars))
        return found

    def _operation(self, equation: Any) -> Operation:
        stack = frames.recorded_stack(equation.source_info)
        operands = (values.array_type(self._as_given(each, stack).aval) for each in equation.invars)
        return Operation(stack, equation.primitive.name, tuple(filter(None, operands)))

    def _as_given(self, value: Any, stack: Stack) -> Any:
        while (maker := self._makers.get(id(value))) and maker.primitive.name in _PREPARATIONS:
            if frames.recorded_stack(maker.source_info) != stack:
                break
            value = maker.invars[0]
        return value


def recorded_by(jax_trace: Any) -> list[Any]:
    """The equations of a trace that is closing. Empty for one that records none, as that of `vmap`."""
    recorder = getattr(jax_trace, "frame", None)
    return list(recorder.get_eqns()) if recorder else []


def is_jax_jaxpr(jaxpr: Any) -> bool:
    """One of `jnp`'s is traced once, so its equations name whichever line called it first."""
    debug = getattr(jaxpr, "debug_info", None)
    filename = getattr(debug, "func_filename", None) or ""
    return getattr(debug, "traced_for", "") == "jit" and frames.library_of(filename) == "jax"
