"""A static argument has a new value on each call.

JAX compiles one program for each static value. A step number or a learning rate that is only computed with need not be
static: traced, it needs one program for all its values.

It is a hint where the value shapes the program, so that it could not simply be traced.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from jaxdoctor import wording
from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.recompile.facts import ArgumentChange
from jaxdoctor.families.recompile.rules._common import Case, cases, rows
from jaxdoctor.report import Patch
from jaxdoctor.rewrite import basic, options
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.imports import wrap_in
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault

WRONG = """
import jax

decay = jax.jit(lambda x, step: x / (1 + step), static_argnums=1)
values = [decay(1.0, step) for step in range(6)]
"""

RIGHT = """
import jax

decay = jax.jit(lambda x, step: x / (1 + step))
values = [decay(1.0, step) for step in range(6)]
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for case in cases(evidence, program):
        changing = [each for each in case.differing("value") if len(set(each.shown)) == len(each.shown)]
        if case.fact.is_fresh or not changing or case.differing("type"):
            continue
        first = changing[0]
        declared = case.jit and (case.jit.option("static_argnames") or case.jit.option("static_argnums"))
        argument = case.argument(first.parameter)
        is_number = all(each.lstrip("-")[:1].isdigit() for each in first.shown)
        yield Fault(
            f"{case.headline}, since the static `{first.parameter}{first.within}` keeps changing",
            declared or argument or case.call,
            "one program for each value",
            [(argument or case.call, "a new value on each call")],
            table=rows(changing),
            notes=[case.cost],
            advice="Let the value be traced, and use `jnp.where` or a `lax` loop where Python would need it.",
            severity=case.severity(
                is_number and ((case.is_one_program and not case.fact.changes_shapes) or _counts_up(first))
            ),
            patches=[partial(_trace_it, case, changing), partial(_as_array, case, first)] if is_number else [],
        )


def _counts_up(difference: ArgumentChange) -> bool:
    """As the number of a step does, and a setting in a short sweep does not."""
    numbers = [int(each) for each in difference.shown if each.isdigit()]
    return len(numbers) >= 7 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))


def _trace_it(case: Case, changing: list[ArgumentChange]) -> Patch:
    if case.jit is None or any(each.within for each in changing):
        raise Decline("the value is part of a static object")
    traced = [each.parameter for each in changing]
    edits = options.mark_traced(case.jit, traced)
    return basic.patch(f"let {wording.quoted(traced)} be traced", edits, oracle="original")


def _as_array(case: Case, difference: ArgumentChange) -> Patch:
    """Equinox takes all that is not an array for static."""
    argument: ast.expr | None = case.argument(difference.parameter)
    if argument is None or difference.within or not (case.jit and case.jit.is_filtered):
        raise Decline("an array would be static too")
    edits = wrap_in(argument, "jax.numpy.asarray")
    return basic.patch(f"pass `{difference.parameter}` as an array", edits, oracle="original")
