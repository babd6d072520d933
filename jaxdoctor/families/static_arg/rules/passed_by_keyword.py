"""A static argument is passed in a way that its declaration does not cover.

`jax.checkpoint`, `jax.pmap` and Flax's lifted transformations find static arguments only by position. `jax.jit` matches
positions with names itself, but not when it is given both options, or a function that takes `*args`, such as `apply`.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.static_arg.rules import _boundary, _declare
from jaxdoctor.families.static_arg.rules._boundary import Boundary, CallArgument
from jaxdoctor.report import Patch
from jaxdoctor.rewrite import basic
from jaxdoctor.source import syntax
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault

WRONG = """
from functools import partial
import jax, jax.numpy as jnp

@partial(jax.checkpoint, static_argnums=(1,))
def layer(x, clip):
    return jnp.clip(x, 0, 1) if clip else x

y = layer(jnp.ones(3), clip=True)
"""
RIGHT = WRONG.replace("clip=True", "True")


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for failed in _boundary.failures(evidence, program, "position"):
        for at in failed.boundaries:
            yield from _too_few_positions(at)
    for failed in _boundary.failures(evidence, program, "untraceable", "attribute", "concrete", "unhashable"):
        refused = [(at, slot) for at in failed.boundaries for slot in at.slots if slot.value and slot.value.rejected]
        for at, slot in refused or failed.traced_from(failed.needed):
            yield from _declared_the_other_way(at, slot)


def _too_few_positions(at: Boundary) -> Iterator[Fault]:
    numbers, _ = at.declared
    missing = [number for number in numbers if number >= len(at.positional)]
    if not missing:
        return
    parameter = "".join(at.numbering[missing[0] : missing[0] + 1])
    keyword = syntax.keyword(at.route.call, parameter)
    how = "is passed by keyword" if parameter in at.route.keywords else "is not passed"
    yield Fault(
        f"the static `{parameter or missing[0]}` of `{at.name}` {how}, and `{at.wrapper}` looks only at positions",
        keyword or at.route.call,
        labels=[(at.declaration, f"expects an argument at position {missing[0]}")],
        advice="Pass every static argument by position, even one that has a default.",
        explains_error=True,
        patches=[partial(_by_position, at, max(missing) + 1)],
    )


def _declared_the_other_way(at: Boundary, slot: CallArgument) -> Iterator[Fault]:
    numbers, named = at.declared
    by_number = [name for number, name in enumerate(at.numbering) if number in numbers]
    if at.declaration and not slot.static and slot.parameter in (*named, *by_number):
        declared, passed = ("name", "position") if slot.position is not None else ("position", "keyword")
        yield Fault(
            f"`{slot.parameter}` of `{at.name}` is static by {declared}, but is passed by {passed}",
            at.declaration,
            labels=[(slot.node, "traced")],
            notes=[f"Here `{at.wrapper}` does not match positions with names."],
            advice="Declare the argument in the way that it is passed.",
            explains_error=True,
            patches=[partial(_declare.redeclare, at, [slot])],
        )


def _by_position(at: Boundary, count: int) -> Patch:
    edits = _declare.pass_by_position(at, count)
    return basic.patch("pass the static arguments by position", edits, oracle="uncompiled")
