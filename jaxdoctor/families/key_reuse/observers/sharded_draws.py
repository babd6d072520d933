"""Sees every shard of a `shard_map` or `pmap` draw the same numbers, in the equations of the trace around it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from jaxdoctor.compat import jax_objects
from jaxdoctor.families.key_reuse.facts import KeyOnShards, KeyUse
from jaxdoctor.runtime import frames, jaxpr_draws, jaxprs
from jaxdoctor.runtime.observer import Observer, ObserverContext
from jaxdoctor.runtime.tracing import OpenTrace

_COLLECTIVES = ("psum", "pmax", "pmin", "all_gather")
_ELEMENTWISE = ("add", "sub", "mul", "div", "select_n", "lt", "le", "gt", "ge")
_MOST_FACTS = 16


@dataclass(frozen=True)
class _Sharded:
    axes: frozenset[object] = frozenset()  # the mesh axes along which it differs
    draw: Any = None  # the equation of a draw behind it, as the user's code made it
    size: int = 0  # of that draw
    is_synchronized: bool = False  # it rests on a collective, as replicated weights do


class ShardedDraws(Observer):
    def reset(self) -> None:
        self._found: dict[KeyOnShards, None] = {}
        self._has_shards = False

    def closed(self, trace: OpenTrace) -> None:
        self._has_shards |= trace.transformation in ("jax.shard_map", "jax.pmap")
        if self._has_shards and trace.parent is None:
            self._has_shards = False
            if not trace.failed and len(self._found) < _MOST_FACTS:
                found = _shared_draws(
                    jax_objects.equations(trace.jax_trace), is_pmap=trace.transformation == "jax.pmap"
                )
                self._found |= dict.fromkeys(found)

    def facts(self, context: ObserverContext) -> list[object]:
        return list(self._found)


def _shared_draws(equations: Sequence[Any], is_pmap: bool) -> Iterator[KeyOnShards]:
    followed: set[int] = set()
    for equation in jaxprs.equations(equations, enters=lambda inner: id(inner) not in followed):
        if equation.primitive.name == "shard_map":
            options, shards = equation.params, _Shards(equation.params["mesh"].shape)
            followed.add(id(jaxprs.opened(options["jaxpr"])))
            inputs = [_Sharded(shards.axes(spec)) for spec in options["in_specs"]]
            results = jaxprs.propagate(options["jaxpr"], inputs, shards.result, _Sharded())
            # `pmap` stacks every result, also the copies of a model that are meant to be equal.
            for result, spec in () if is_pmap else zip(results, options["out_specs"], strict=True):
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

    def expect(self, value: _Sharded, axes: frozenset[object]) -> None:
        """Notes the draw behind a value, unless it differs along all these axes."""
        shared = axes - value.axes
        if shared and value.size > 1 and (stack := frames.recorded_stack(value.draw.source_info)):
            named = tuple(sorted(axis for axis in shared if isinstance(axis, str)))
            self.found.append(KeyOnShards(KeyUse("draw", stack), named, math.prod(self._mesh[axis] for axis in shared)))

    def result(self, equation: Any, given: list[_Sharded], written: Any) -> _Sharded:
        name, options = equation.primitive.name, equation.params
        axes = frozenset[object]().union(*(value.axes for value in given))
        result = _Sharded(axes, is_synchronized=any(value.is_synchronized for value in given))
        drawn = next((value for value in given if value.draw is not None), None)
        if name in jaxpr_draws.DRAWS:
            return replace(result, draw=written, size=equation.outvars[0].aval.size)
        if name == "axis_index":
            return _Sharded(self.axes([options["axis_name"]]))
        if name.startswith(_COLLECTIVES):
            reduced = self.axes([options.get("axis_name", options.get("axes"))])
            if drawn and name.startswith("psum"):
                self.expect(drawn, reduced)
            return _Sharded(axes - reduced, is_synchronized=True)
        if drawn and axes == drawn.axes:
            return replace(result, draw=drawn.draw, size=drawn.size)
        # A draw that is smaller than the shard, or that is multiplied in as a matrix, may be shared on purpose.
        is_applied = drawn and name in _ELEMENTWISE and equation.outvars[0].aval.size == drawn.size
        if drawn and is_applied and not result.is_synchronized:
            self.expect(drawn, axes)
        return result
