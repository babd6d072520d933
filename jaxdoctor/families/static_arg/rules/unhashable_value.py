"""A static argument, or something inside it, has no hash.

JAX finds the compiled function for a call by hashing its static arguments. Lists, dicts, sets, arrays and dataclasses
that are not frozen cannot be hashed, and neither can a tuple, frozen dataclass or Flax module that holds one. Use an
immutable form for settings, and trace whatever is only data.
"""

from __future__ import annotations

import ast
import dataclasses
from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import ArrayType, Evidence
from jaxdoctor.families.static_arg.facts import Kind, Refusal, Value
from jaxdoctor.families.static_arg.rules import (
    _boundary,
    _declare,
    _equinox,
    _from_source,
    _hashable,
    _traceable,
    _values,
)
from jaxdoctor.families.static_arg.rules._boundary import Boundary, CallArgument, FailedStack
from jaxdoctor.families.static_arg.rules._values import NestedValue
from jaxdoctor.report import Patch
from jaxdoctor.rewrite import basic
from jaxdoctor.source import classes
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault, PatchOption

WRONG = """
import jax, jax.numpy as jnp

fold = jax.jit(lambda x, shape: x.reshape(shape), static_argnames="shape")
folded = fold(jnp.arange(6), [2, 3])
"""
RIGHT = WRONG.replace("[2, 3]", "(2, 3)")

_KINDS: dict[str, Kind] = {"list": "list", "dict": "dict", "set": "set", "ndarray": "array", "ArrayImpl": "array"}
_Unhashable = tuple[Boundary, CallArgument, NestedValue]


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for failed in _boundary.failures(evidence, program, "unhashable"):
        for at, slot, (nesting, leaf) in (_seen(failed) or _guessed(failed))[:1]:
            options = _options(at, slot, (nesting, leaf), program)
            described = _values.describe(leaf)
            fact = f"holds {described} at `{_values.spell(slot.parameter, nesting)}`" if nesting else f"is {described}"
            yield Fault(
                f"the static `{slot.parameter}` of `{at.name}` {fact}, which has no hash",
                options[0].at or slot.node,
                options[0].label,
                labels=[(slot.node, "passed here"), (at.declaration, f"`{slot.parameter}` is declared static")],
                notes=["JAX hashes static arguments to find the function that it compiled for them."],
                advice="Pass an immutable value, such as a tuple or a frozen dataclass, or trace it if it is data.",
                explains_error=True,
                patches=[option.build for option in options],
            )


def _seen(failed: FailedStack) -> list[_Unhashable]:
    """The unhashable arguments, among those whose values outlived the call."""
    found = []
    for at, slot in _candidates(failed):
        if slot.value is None:
            continue
        is_filtered = at.applied is not None and at.applied.is_filtered
        part = _values.unhashable_leaf(slot.value) if is_filtered else None
        if slot.static or (slot.value.type_name == failed.refusal.hashed and not is_filtered):
            part = _values.unhashable(slot.value, failed.refusal.leaf)
        if part:
            found.append((at, slot, part))
    # With no declaration to go by, options come after the data.
    return found if any(slot.static for _, slot, _ in found) else found[::-1]


def _guessed(failed: FailedStack) -> list[_Unhashable]:
    """The same among those computed in the call itself. One whose source shows the fault comes first."""
    found = []
    for at, slot in _candidates(failed):
        is_option = at.applied is None and slot.position != 0 and _from_source.outline(slot.node).hashing == "none"
        if slot.value is None and (slot.static or is_option):
            value = _from_error(at, slot, failed.refusal)
            if part := _values.unhashable(value):
                found.append((at, dataclasses.replace(slot, value=value), part))
    return sorted(found, key=lambda candidate: not _values.unhashable(_from_source.outline(candidate[1].node)))


def _candidates(failed: FailedStack) -> Iterator[tuple[Boundary, CallArgument]]:
    """The static arguments, or all where the text declares none."""
    for at in failed.boundaries:
        yield from ((at, slot) for slot in [other for other in at.slots if other.static] or at.slots)


def _from_error(at: Boundary, slot: CallArgument, refusal: Refusal) -> Value:
    """Outlines an argument that was computed in the call itself, from its text or the class that JAX named."""
    written = _from_source.outline(slot.node)
    if written.type_name == refusal.hashed and _values.unhashable(written):
        return written
    kind = _KINDS.get(refusal.hashed, "object")
    lists_members = isinstance(slot.node, ast.Call) and any(isinstance(node, ast.List) for node in slot.node.args)
    is_count = kind == "array" and at.needs_value(slot) and not lists_members
    return Value(kind, refusal.hashed, ArrayType("int32", ()) if is_count else None, hashing="none")


def _options(at: Boundary, slot: CallArgument, found: NestedValue, program: Program) -> list[PatchOption]:
    assert slot.value is not None
    nesting, leaf = found
    hashable = partial(_hashable.make_hashable, at, slot)
    if cls := _values.definition(leaf, program):
        label = "compared by value, so it has no hash"
        options = [PatchOption(classes.dataclass_decorator(cls) or cls, label, hashable)]
    else:
        # Other calls may pass a value that is hashable as it is written.
        places = _hashable.edited_places(slot.node, nesting, leaf)
        place = min(places, key=lambda candidate: isinstance(candidate, ast.Tuple | ast.Constant), default=slot.node)
        options = [PatchOption(place, _values.describe(leaf), hashable)]
    holds = partial(PatchOption, at.declaration, f"holds `{slot.parameter}` static")
    has_data = _values.holds_data(slot.value)
    owner = _values.definition(slot.value, program)
    if has_data and "equinox" in slot.value.libraries:
        options.insert(0, holds(partial(_equinox.filter_transformations, at)))
    elif owner and slot.static and not slot.value.pytree and (has_data or cls is owner):
        options.insert(0 if has_data else 1, holds(partial(_trace_as_pytree, at, slot, owner)))
    elif slot.static and not _values.untraceable(slot.value):
        is_data = (has_data or leaf.kind == "dict") and not at.needs_value(slot)
        comes_first = is_data or (has_data and slot.value.kind != "array")
        options.insert(0 if comes_first else 1, holds(partial(_declare.redeclare, at, remove=[slot])))
    return options


def _trace_as_pytree(at: Boundary, slot: CallArgument, cls: ast.ClassDef) -> Patch:
    assert slot.value is not None
    registered = _traceable.register(slot.value, cls)
    edits = _declare.static_edits(at, remove=[slot])
    return basic.patch(f"{registered.title}, and trace it", registered.edits, edits, oracle="uncompiled")
