"""Reads a jaxpr for the user's expressions behind it, such as the one that gave an output its shape or its dtype."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from jaxdoctor.evidence.control_flow import Operation
from jaxdoctor.evidence.core import Stack
from jaxdoctor.observe import frames, values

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
        """Among the operations that hand an output its shape, those that are given a column, earliest first."""
        last = self._jaxpr.outvars[output]
        shape, wanted, found = last.aval.shape, {id(last)}, []
        for equation in reversed(self._jaxpr.eqns):
            if any(id(made) in wanted for made in equation.outvars):
                wanted |= {id(given) for given in equation.invars if getattr(given.aval, "shape", None) == shape}
                found.append(self._operation(equation))
        column = (*shape[:-1], 1)
        return tuple(made for made in found[::-1] if len(made.operands) > 1 and column in made.shapes)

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


def is_jax_jaxpr(jaxpr: Any) -> bool:
    """One of `jnp`'s is traced once, so its equations name whichever line called it first."""
    debug = getattr(jaxpr, "debug_info", None)
    filename = getattr(debug, "func_filename", None) or ""
    return getattr(debug, "traced_for", "") == "jit" and frames.library_of(filename) == "jax"
