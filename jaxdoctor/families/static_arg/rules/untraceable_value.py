"""A value that is not an array is passed where JAX traces it.

Transformations replace every leaf of their arguments with a placeholder array. A string, a function or an object of a
class that is no pytree has none, and that includes `self`. Declare such an argument static. Where it also holds arrays,
make its class a pytree and keep only the other fields static. What merely converts to an array, such as a Keras
variable or a pandas series, must be converted first. Leave a batch's ids and file names out of the call.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.static_arg.rules import (
    _boundary,
    _custom_rules,
    _declare,
    _equinox,
    _from_source,
    _hashable,
    _traceable,
    _values,
)
from jaxdoctor.families.static_arg.rules._boundary import Boundary, CallArgument
from jaxdoctor.families.static_arg.rules._values import NestedValue
from jaxdoctor.report import Patch
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.source import classes, origins
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault, PatchOption
from jaxdoctor.transforms import GRADIENTS

WRONG = """
import jax, jax.numpy as jnp

def smooth(x, edge):
    return jnp.convolve(x, jnp.ones(3) / 3, mode=edge)

y = jax.jit(smooth)(jnp.arange(5.0), "same")
"""
RIGHT = WRONG.replace("jax.jit(smooth)", 'jax.jit(smooth, static_argnames="edge")')


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for failed in _boundary.failures(evidence, program, "untraceable"):
        # Of the transformations around one function, the last to be entered is the one that refused.
        refuser = "".join(evidence.failure.transformations[-1:]) if evidence.failure else ""
        for at in sorted((at for at in failed.boundaries if at.applied), key=lambda at: not refuser.endswith(at.kind)):
            for slot, (nesting, leaf) in _untraceable(at).items():
                if leaf.rejected:
                    yield _fault(at, slot, (nesting, leaf), program)
    # JAX takes any object that has a `dtype` for a scalar, and fails only where the function uses the object.
    for failed in _boundary.failures(evidence, program, "attribute"):
        for at, slot in failed.traced_from(failed.node) if isinstance(failed.node, ast.Attribute) else ():
            if slot.value and slot.value.kind == "object" and not slot.value.pytree:
                yield _fault(at, slot, ((), slot.value), program)


def _fault(at: Boundary, slot: CallArgument, found: NestedValue, program: Program) -> Fault:
    nesting, leaf = found
    options = list(_options(at, slot, found, list(_untraceable(at)), program))
    return Fault(
        f"`{_values.spell(slot.parameter, nesting)}` of `{at.name}` is {_values.describe(leaf)},"
        f" which `{at.wrapper}` cannot trace",
        options[0].at or slot.node,
        options[0].label,
        labels=[(slot.node, "passed here")],
        notes=["Only arrays and numbers can be traced, alone or inside pytrees."],
        advice="Declare the value static, or let the function close over it and pass only the arrays.",
        explains_error=True,
        patches=[option.build for option in options],
    )


def _untraceable(at: Boundary) -> dict[CallArgument, NestedValue]:
    return {slot: part for slot in _traced(at) if slot.value and (part := _values.untraceable(slot.value))}


def _traced(at: Boundary) -> list[CallArgument]:
    """Flax takes care of a lifted method's `self`, and `grad` looks only at what it differentiates."""
    slots = [slot for slot in at.slots if not slot.static and not (at.is_lifted and slot.node is at.route.receiver)]
    if at.kind in GRADIENTS:
        return [slot for slot in slots if slot.value and any(part.rejected for _, part in _values.walk(slot.value))]
    return slots


def _options(
    at: Boundary, slot: CallArgument, found: NestedValue, odd: list[CallArgument], program: Program
) -> Iterator[PatchOption]:
    """Likeliest first."""
    nesting, leaf = found
    traces = partial(PatchOption, at.declaration, f"traces `{slot.parameter}`")
    cls = _values.definition(leaf, program) if leaf.kind == "object" else None
    has_data = _values.holds_data(slot.value)
    settings = [other for other in odd if other is slot or not _values.holds_data(other.value)]
    # A pytree with arrays in it can be neither hashed nor traced.
    can_declare = at.takes_static and not (has_data and nesting)
    is_self = slot.node is at.route.receiver and not _values.unhashable(leaf)
    is_state = cls is not None and (classes.is_changed(cls) or (has_data and not is_self))
    if leaf.kind == "array-like":
        label = f"holds {_values.describe(leaf)}" if nesting else _values.describe(leaf)
        yield PatchOption(slot.node, label, partial(_traceable.as_arrays, _traced(at)))
        if nesting or "keras" in leaf.libraries:  # it is data, which must not become static
            return
    column = dict(nesting[0][0].parts)[nesting[0][1]] if nesting and nesting[0][0].kind == "dict" else None
    if column and has_data and _values.is_text_column(column):
        label = f"holds text under `{nesting[0][1]!r}`"
        yield PatchOption(slot.node, label, partial(_traceable.leave_out_text, at, slot))
    is_in_module = any("equinox" in holder.libraries for holder, _ in nesting)
    if is_in_module and at.kind in _equinox.FILTERED:
        yield traces(partial(_equinox.filter_transformations, at))
    if is_in_module and at.kind in _equinox.AROUND_BODY:
        yield PatchOption(slot.node, f"holds {_values.describe(leaf)}", partial(_equinox.carry_only_arrays, at, slot))
    if can_declare and not is_state:
        yield traces(partial(_make_static, at, settings))
    if at.kind == "vmap" and not (has_data and nesting):
        yield traces(partial(_traceable.broadcast, at, settings))
    if cls:
        yield PatchOption(cls, "not a pytree", partial(_traceable.register, leaf, cls))
    for holder, key in reversed(nesting):
        if holder.kind == "object" and (owner := _values.definition(holder, program)):
            field = classes.fields(owner).get(str(key), owner)
            yield PatchOption(field, "a traced field", partial(_traceable.hold_static, holder, owner))
            break
    if can_declare and is_state:
        yield traces(partial(_make_static, at, settings))
    placed = next(iter(origins.placements(slot.node, [key for _, key in nesting])), slot.node)
    yield PatchOption(placed, _values.describe(leaf), partial(_traceable.wrap_leaves, at, odd))


def _make_static(at: Boundary, slots: list[CallArgument]) -> Patch:
    count = len(slots) + sum(slot.static for slot in at.slots)
    if at.kind.startswith("custom") and not _custom_rules.expects_static(at, count):
        raise Decline("the derivative takes no static arguments")
    wanted = {slot.parameter: slot for slot in slots}
    for other in (slot for call in _boundary.siblings(at)[1:] for slot in call.slots if not slot.static):
        if _from_source.outline(other.node).kind == "string":  # only that call passes it, and would fail next
            wanted.setdefault(other.parameter, other)
    hashed = slots if at.kind in ("jit", "pmap") else []
    edits = [edit for slot in hashed for edit in _hashable.hashable_edits(at, slot)]
    return _declare.redeclare(at, list(wanted.values()), also=edits)
