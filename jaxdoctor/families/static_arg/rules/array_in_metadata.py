"""An array is kept in the static part of a pytree.

Auxiliary data and static fields belong to a pytree's structure, which JAX hashes and compares with `==` to find the
compiled function. An array has no hash and no single truth value, so the first instance may pass and the second fail.
A tracer there is never swapped for a result, and escapes its transformation. Make the array a child of the pytree.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.static_arg.edits import pytree_classes
from jaxdoctor.families.static_arg.facts import Value
from jaxdoctor.families.static_arg.rules import _boundary, _from_source, _values
from jaxdoctor.families.static_arg.rules._boundary import FailedStack
from jaxdoctor.report import Patch
from jaxdoctor.rewrite import basic
from jaxdoctor.source import pytrees
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault

WRONG = """
from dataclasses import dataclass, field
import jax, jax.numpy as jnp

@jax.tree_util.register_dataclass
@dataclass
class Rule:
    nodes: jax.Array
    weights: jax.Array = field(metadata={"static": True})

integrate = jax.jit(lambda rule: rule.nodes @ rule.weights)
areas = [integrate(Rule(jnp.ones(2), jnp.full(2, w))) for w in (1.0, 0.5)]
"""
RIGHT = WRONG.replace(' = field(metadata={"static": True})', "")


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for failed in _boundary.failures(evidence, program, "metadata", "leak", "unhashable"):
        for cls, name, held in _held_static(failed, program):
            yield Fault(
                f"`{cls.name}` keeps {held} in its static field `{name}`",
                pytrees.static_fields(cls)[name],
                "static, so it is compared and never traced",
                labels=[(failed.node, "fails here")],
                notes=["JAX compares the static parts of pytrees with `==`, which arrays answer element by element."],
                advice=f"Make `{name}` a child of the pytree, or store it as a tuple of Python numbers.",
                explains_error=True,
                patches=[partial(_trace_field, cls, name)],
            )


def _held_static(failed: FailedStack, program: Program) -> list[tuple[ast.ClassDef, str, str]]:
    found = []
    for instance in (part for value in _candidates(failed) for _, part in _values.walk(value) if part.kind == "object"):
        cls = _values.definition(instance, program)
        static = pytrees.static_fields(cls) if cls else {}
        for key, field in instance.parts:
            data = (part for _, part in _values.walk(field) if _values.is_data(part))
            held = next((part for part in data if part.kind == "tracer" or failed.refusal.complaint != "leak"), None)
            if cls and key in static and held:
                found.append((cls, str(key), _values.describe(held)))
    return found


def _candidates(failed: FailedStack) -> list[Value]:
    """A pytree's structure is hashed only by transformations that put it among their own static arguments."""
    slots = [slot for at in failed.boundaries for slot in at.slots]
    if failed.refusal.complaint == "unhashable" and any(slot.static for slot in slots):
        return []
    return [*(slot.value for slot in slots if slot.value), *failed.refusal.pytrees, *_constructed(failed)]


def _constructed(failed: FailedStack) -> list[Value]:
    """An instance that was made in the call itself is gone, so its text has to tell."""
    calls = [node for node in ast.walk(failed.node) if isinstance(node, ast.Call)]
    return [_from_source.outline(call) for call in calls if failed.refusal.complaint == "metadata"]


def _trace_field(cls: ast.ClassDef, name: str) -> Patch:
    title = f"make `{name}` a traced part of `{cls.name}`"
    return basic.patch(title, pytree_classes.make_traced(cls, name), oracle="uncompiled")
