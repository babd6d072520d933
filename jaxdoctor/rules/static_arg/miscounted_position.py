"""The static declaration points at one argument where it meant another.

The usual cause is `self`, which is position 0 for a decorated method and under Flax's `nn.remat` and `nn.jit`, and has
no position once a method is bound. The data is then held static, and the flag or size that Python needs is traced.
"""

from __future__ import annotations

import difflib
from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.rules.fault import Fault
from jaxdoctor.rules.static_arg import _boundary, _declare, _values, _written
from jaxdoctor.rules.static_arg._boundary import Boundary, Slot
from jaxdoctor.source.program import Program

WRONG = """
from functools import partial
import jax, jax.numpy as jnp

@partial(jax.checkpoint, static_argnums=(0,))
def layer(x, clip):
    return jnp.clip(x, 0, 1) if clip else x

y = layer(jnp.ones(3), True)
"""
RIGHT = WRONG.replace("(0,)", "(1,)")


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for failed in _boundary.failures(evidence, program, "unhashable", "untraceable"):
        for at in failed.boundaries:
            wrong = [slot for slot in at.slots if slot.static and _is_plainly_data(at, slot)]
            if wrong and (meant := _must_be_static(at)):
                yield _fault(at, meant, wrong)
    for failed in _boundary.failures(evidence, program, "concrete", "unhashable"):
        surfaced = getattr(failed.node, "test", None) or getattr(failed.node, "iter", failed.node)
        for at, slot in failed.traced_from(surfaced):
            if _could_be_static(slot) and (fault := _off_target(at, slot)):
                yield fault


def _off_target(at: Boundary, needed: Slot) -> Fault | None:
    """Python needed a traced argument. That is a miscount only if something else was declared in its place."""
    numbers, named = _boundary.declared(at.applied) if at.applied else ([], [])
    meant = list({slot.node: slot for slot in (*_must_be_static(at), needed)}.values())
    wrong = [
        slot
        for slot in at.slots
        if slot.static
        and slot.position is not None
        and (_is_plainly_data(at, slot) or _is_idle_neighbour(at, slot, needed))
    ]
    if wrong and numbers:
        return _fault(at, meant, wrong)
    passed = [slot.parameter for slot in at.slots]
    stray = [
        f"`{name}`"
        for name in named
        if name not in passed and difflib.get_close_matches(name, [needed.parameter], cutoff=0.7)
    ]
    count = sum(slot.position is not None for slot in at.slots)
    stray += [f"position {count}"] * (count in numbers and needed.position == count - 1 and at.route.through_linen)
    if stray and (at.route.through_linen or not at.route.function or at.route.function.args.kwarg):
        return _fault(at, meant, [], stray[0])
    return None


def _fault(at: Boundary, meant: list[Slot], wrong: list[Slot], stray: str = "") -> Fault:
    assert at.declaration is not None
    has_self = any(slot.node is at.route.receiver for slot in at.slots)
    data = tuple(slot for slot in wrong if _is_plainly_data(at, slot))  # a number may have been static on purpose
    left_out = [slot for slot in meant if slot.node is not at.route.receiver] or meant
    return Fault(
        f"{stray or _declare.listed(wrong)} of `{at.name}` is declared static in place of {_declare.listed(left_out)}",
        at.declaration,
        "matches no argument" if stray else f"holds {_declare.listed(wrong)} static",
        labels=[(at.route.call, "called here")],
        table=[
            ("" if slot.position is None else str(slot.position), slot.parameter, "static" * slot.static)
            for slot in at.slots
        ],
        notes=[f"`{at.wrapper}` counts `self` as position 0."] * has_self,
        advice=f"Declare {_declare.listed(meant)} static.",
        explains_error=True,
        patches=[partial(_declare.redeclare, at, meant, removed) for removed in dict.fromkeys((tuple(wrong), data))],
    )


def _is_plainly_data(at: Boundary, slot: Slot) -> bool:
    value = slot.value or _written.outline(slot.node)
    if slot.node is at.route.receiver or value.kind == "object" or (_values.is_data(value) and at.needs_value(slot)):
        return False
    return any(_values.is_data(part) and (not part.array or part.array.shape) for _, part in _values.walk(value))


def _is_idle_neighbour(at: Boundary, slot: Slot, needed: Slot) -> bool:
    """A number next to the needed argument that nothing wants static: a float, or any number in a method."""
    if slot.value is None or needed.position is None or abs((slot.position or 0) - needed.position) != 1:
        return False
    is_number = slot.value.type_name == "float" or (slot.value.kind == "number" and at.route.receiver is not None)
    return (is_number or _values.is_data(slot.value)) and at.route.function is not None and not at.needs_value(slot)


def _could_be_static(slot: Slot) -> bool:
    return not slot.static and (slot.value is None or slot.value.kind in ("number", "tuple", "string", "function"))


def _must_be_static(at: Boundary) -> list[Slot]:
    return [slot for slot in at.slots if not slot.static and _cannot_be_traced(at, slot)]


def _cannot_be_traced(at: Boundary, slot: Slot) -> bool:
    is_untraceable = slot.value is not None and _values.untraceable(slot.value) is not None
    if slot.node is at.route.receiver:
        return is_untraceable and not at.is_lifted
    return not _values.holds_data(slot.value) and (is_untraceable or (_could_be_static(slot) and at.needs_value(slot)))
