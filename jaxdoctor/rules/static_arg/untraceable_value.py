"""A value that is not an array is passed where JAX traces it.

Transformations replace every leaf of their arguments with a placeholder array. A string, a function or an object of a
class that is no pytree has none, and that includes `self`. Declare such an argument static. Where it also holds arrays,
make its class a pytree and keep only the other fields static.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.report import Patch
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rules.fault import Fault
from jaxdoctor.rules.static_arg import (
    _boundary,
    _custom_rules,
    _declare,
    _hashable,
    _origins,
    _static_fields,
    _traceable,
    _values,
)
from jaxdoctor.rules.static_arg._boundary import Boundary, Slot
from jaxdoctor.rules.static_arg._values import Part
from jaxdoctor.source.program import Program

WRONG = """
import jax, jax.numpy as jnp

def smooth(x, edge):
    return jnp.convolve(x, jnp.ones(3) / 3, mode=edge)

y = jax.jit(smooth)(jnp.arange(5.0), "same")
"""
RIGHT = WRONG.replace("jax.jit(smooth)", 'jax.jit(smooth, static_argnames="edge")')

Cure = tuple[ast.AST | None, str, Callable[[], Patch]]


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for failed in _boundary.failures(evidence, program, "untraceable"):
        for at in (at for at in failed.boundaries if at.applied):
            found = [(slot, part) for slot in _traced(at) if slot.value and (part := _values.untraceable(slot.value))]
            for slot, (trail, leaf) in (pair for pair in found if pair[1][1].rejected):
                cures = list(_cures(at, slot, (trail, leaf), [each for each, _ in found], program))
                place, label, _ = cures[0]
                yield Fault(
                    f"`{_values.spell(slot.parameter, trail)}` of `{at.name}` is {_values.describe(leaf)},"
                    f" which `{at.wrapper}` cannot trace",
                    place or slot.node,
                    label,
                    labels=[(slot.node, "passed here")],
                    notes=["Only arrays and numbers can be traced, alone or inside pytrees."],
                    advice="Declare the value static, or let the function close over it and pass only the arrays.",
                    explains_error=True,
                    patches=[cure for _, _, cure in cures],
                )


def _traced(at: Boundary) -> list[Slot]:
    """Flax takes care of a lifted method's `self`, and `grad` looks only at what it differentiates."""
    assert at.applied is not None
    slots = [slot for slot in at.slots if not slot.static]
    if "linen" in at.applied.qualified:
        return [slot for slot in slots if slot.node is not at.route.receiver]
    return (
        slots[:1]
        if "grad" in at.applied.kind and at.applied.option("argnums") is None and not _is_positional(at)
        else slots
    )


def _is_positional(at: Boundary) -> bool:
    return at.applied is not None and isinstance(at.applied.node, ast.Call) and len(at.applied.node.args) > 1


def _cures(at: Boundary, slot: Slot, found: Part, odd: list[Slot], program: Program) -> Iterator[Cure]:
    """Each place at which the fault can be mended, with its label and patch, likeliest first."""
    assert at.applied is not None and slot.value is not None
    trail, leaf = found
    traces = (at.declaration, f"traces `{slot.parameter}`")
    cls = _values.definition(leaf, program) if leaf.kind == "object" else None
    has_data = _values.holds_data(slot.value)
    settings = [each for each in odd if each is slot or not _values.holds_data(each.value)]
    if leaf.kind == "array-like":
        yield slot.node, _values.describe(leaf), partial(_traceable.as_array, slot)
    if any("equinox" in holder.libraries for holder, _ in trail) and at.applied.kind in _traceable.FILTERED:
        yield *traces, partial(_traceable.filter_transformations, at)
    can_declare = at.applied.kind in _boundary.OPTIONS and not _is_mixed(slot)
    is_fixed_self = (
        slot.node is at.route.receiver
        and not (cls and _hashable.is_changed(cls))
        and not _values.unhashable(slot.value)
    )
    is_state = cls is not None and not is_fixed_self and (has_data or _hashable.is_changed(cls))
    if can_declare and not is_state:
        yield *traces, partial(_make_static, at, settings)
    if at.applied.kind == "vmap" and not has_data:
        yield *traces, partial(_traceable.broadcast, at, settings)
    if cls:
        yield cls, "not a pytree", partial(_traceable.register, leaf, cls)
    for holder, key in reversed(trail):
        if holder.kind == "object" and (owner := _values.definition(holder, program)):
            field = _origins.fields(owner).get(str(key), owner)
            yield field, "a traced field", partial(_static_fields.hold_static, holder, owner)
            break
    if can_declare and is_state:
        yield *traces, partial(_make_static, at, settings)
    keys = [key for _, key in trail]
    placed = next(iter(_origins.placements(slot.node, keys) if keys else ()), slot.node)
    yield placed, _values.describe(leaf), partial(_traceable.wrap_leaves, at, odd)


def _is_mixed(slot: Slot) -> bool:
    """A pytree with arrays in it can be neither hashed nor traced."""
    return slot.value is not None and slot.value.pytree and _values.holds_data(slot.value)


def _make_static(at: Boundary, slots: list[Slot]) -> Patch:
    assert at.applied is not None
    count = len(slots) + sum(slot.static for slot in at.slots)
    if at.applied.kind.startswith("custom") and not _custom_rules.expects_static(at, count):
        raise Decline("the derivative takes no static arguments")
    # A string that only another call passes would fail next.
    passed = {slot.parameter for slot in slots}
    for other in _boundary.siblings(at)[1:]:
        strings = (each for each in other.slots if isinstance(getattr(each.node, "value", None), str))
        slots = [*slots, *(each for each in strings if not each.static and each.parameter not in passed)]
        passed = {slot.parameter for slot in slots}
    edits = (
        [edit for slot in slots for edit in _hashable.hashable_edits(at, slot)]
        if at.applied.kind != "checkpoint"
        else []
    )
    return _declare.redeclare(at, slots, also=edits)
