"""Sees every shard of a `shard_map` or `pmap` draw the same numbers, in the equations of the trace around it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from jaxdoctor.families.key_reuse.facts import KeyOnShards, KeyUse
from jaxdoctor.runtime import frames, jaxpr_draws, jaxprs
from jaxdoctor.runtime.hooks import Hooks
from jaxdoctor.runtime.observer import Observer, ObserverContext
from jaxdoctor.runtime.tracing import OpenTrace, Tracing

_COLLECTIVES = ("psum", "pmax", "pmin", "all_gather")
_ELEMENTWISE = ("add", "sub", "mul", "div", "select_n", "lt", "le", "gt", "ge")
_MOST_FACTS = 16


@dataclass(frozen=True)
class _Value:
    axes: frozenset[object] = frozenset()  # the mesh axes along which it differs
    draw: Any = None  # the equation of a draw behind it, as the user's code made it
    size: int = 0  # of that draw
    is_synchronized: bool = False  # it rests on a collective, as replicated weights do


class ShardedDraws(Observer):
    def __init__(self, hooks: Hooks, tracing: Tracing) -> None:
        super().__init__(hooks, tracing)
        self._found: dict[KeyOnShards, None] = {}
        self._has_shards = False

    def closed(self, trace: OpenTrace) -> None:
        self._has_shards |= trace.transformation in ("jax.shard_map", "jax.pmap")
        if self._has_shards and trace.parent is None:
            self._has_shards = False
            if not trace.failed and len(self._found) < _MOST_FACTS:
                found = _shared_draws(jaxprs.recorded_by(trace.jax_trace), is_pmap=trace.transformation == "jax.pmap")
                self._found |= dict.fromkeys(found)

    def facts(self, context: ObserverContext) -> list[object]:
        return list(self._found)


def _shared_draws(equations: Sequence[Any], is_pmap: bool) -> Iterator[KeyOnShards]:
    for equation in equations:
        for inner in jaxpr_draws.inner_jaxprs(equation):
            if equation.primitive.name != "shard_map":
                yield from _shared_draws(inner.eqns, is_pmap)
                continue
            shards = _Shards(equation.params["mesh"].shape)
            results = shards.follow(inner, [_Value(shards.axes(spec)) for spec in equation.params["in_specs"]], None)
            # `pmap` stacks every result, also the copies of a model that are meant to be equal.
            for result, spec in () if is_pmap else zip(results, equation.params["out_specs"], strict=True):
                shards.expect(result, shards.axes(spec))
            yield from shards.found


class _Shards:
    """Follows what differs from device to device through the body of one `shard_map`."""

    def __init__(self, mesh: Mapping[object, int]) -> None:
        self._mesh = mesh
        self.found: list[KeyOnShards] = []

    def axes(self, spec: Any) -> frozenset[object]:
        named = (axis for entry in spec for axis in (entry if isinstance(entry, tuple) else [entry]))
        return frozenset(named).intersection(self._mesh)

    def follow(self, jaxpr: Any, inputs: Sequence[_Value], caller: Any) -> list[_Value]:
        """`caller` is the equation that called into JAX's own functions, if one has."""
        known = dict(zip(map(id, reversed(jaxpr.invars)), reversed(inputs), strict=False))
        for equation in jaxpr.eqns:
            given = [known.get(id(variable), _Value()) for variable in equation.invars]
            results = [self._result(equation, given, caller or equation)] * len(equation.outvars)
            for inner in jaxpr_draws.inner_jaxprs(equation):
                returned = self.follow(inner, given, (caller or equation) if jaxpr_draws.is_jax_own(inner) else None)
                if len(returned) == len(results) and equation.primitive.name == "jit":
                    results = returned
            known.update(zip(map(id, equation.outvars), results, strict=True))
        return [known.get(id(variable), _Value()) for variable in jaxpr.outvars]

    def expect(self, value: _Value, axes: frozenset[object]) -> None:
        """Notes the draw behind a value, unless it differs along all these axes."""
        shared = axes - value.axes
        if shared and value.size > 1 and (stack := frames.recorded_stack(value.draw.source_info)):
            named = tuple(sorted(axis for axis in shared if isinstance(axis, str)))
            self.found.append(KeyOnShards(KeyUse("draw", stack), named, math.prod(self._mesh[a] for a in shared)))

    def _result(self, equation: Any, given: list[_Value], users: Any) -> _Value:
        name, options = equation.primitive.name, equation.params
        axes = frozenset[object]().union(*(value.axes for value in given))
        result = _Value(axes, is_synchronized=any(value.is_synchronized for value in given))
        drawn = next((value for value in given if value.draw is not None), None)
        if name in jaxpr_draws.DRAWS:
            return replace(result, draw=users, size=equation.outvars[0].aval.size)
        if name == "axis_index":
            return _Value(self.axes([options["axis_name"]]))
        if name.startswith(_COLLECTIVES):
            reduced = self.axes([options.get("axis_name", options.get("axes"))])
            if drawn and name.startswith("psum"):
                self.expect(drawn, reduced)
            return _Value(axes - reduced, is_synchronized=True)
        if drawn and axes == drawn.axes:
            return replace(result, draw=drawn.draw, size=drawn.size)
        # A draw that is smaller than the shard, or that is multiplied in as a matrix, may be shared on purpose.
        if (
            drawn
            and name in _ELEMENTWISE
            and equation.outvars[0].aval.size == drawn.size
            and not result.is_synchronized
        ):
            self.expect(drawn, axes)
        return result
