"""A custom derivative rule returns the wrong structure.

A `custom_jvp` rule returns `(value, tangent)`. A `custom_vjp` forward rule returns `(value, residuals)`, and its
backward rule a tuple with one cotangent for each argument, each of that argument's shape, or None.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.autodiff.facts import UnfitRule
from jaxdoctor.report import Patch
from jaxdoctor.rewrite import containers
from jaxdoctor.rewrite.basic import Decline, patch, replace
from jaxdoctor.source import adapters, names, syntax
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault

_FUNCTION = """
import jax

@jax.custom_vjp
def flip(x):
    return x

"""
WRONG = _FUNCTION + "flip.defvjp(lambda x: (x, None), lambda _, g: -g)\njax.grad(flip)(1.0)"
RIGHT = _FUNCTION + "flip.defvjp(lambda x: (x, None), lambda _, g: (-g,))\njax.grad(flip)(1.0)"

_OWED = {
    "jvp": "`(value, tangent)`, both of the function's own shape",
    "forward": "`(value, residuals)`, with the value as the function gives it",
    "backward": "a tuple with one cotangent for each argument, of that argument's shape",
}


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for fact in evidence.of(UnfitRule):
        if rule := program.function(fact.function):
            results = syntax.results(adapters.worker(rule).function)
            yield Fault(
                f"the {fact.role} rule does not return {_OWED[fact.role]}",
                results[0] if results else rule,
                f"the function takes {fact.inputs} argument{'s' * (fact.inputs != 1)}" * (fact.role == "backward"),
                advice=f"return {_OWED[fact.role]}",
                explains_error=True,
                patches=[partial(_complete, fact, rule, results)],
            )


def _complete(fact: UnfitRule, rule: syntax.Function, results: list[ast.expr]) -> Patch:
    if len(results) != 1:
        raise Decline("the rule returns in several places")
    given = [syntax.text(result) for result in (results[0].elts if isinstance(results[0], ast.Tuple) else results)]
    note = ""
    if fact.role == "backward" and fact.inputs and (len(given) < fact.inputs or not isinstance(results[0], ast.Tuple)):
        title, note = "return one cotangent for each argument", "None stands for a zero gradient" * (fact.inputs > 1)
        given += ["None"] * (fact.inputs - len(given))
    elif fact.role == "forward" and len(given) > 2:
        title, given = "return the residuals as one tuple", [given[0], f"({', '.join(given[1:])})"]
    elif fact.role == "forward" and len(given) == 1:
        title, given = "return the value with no residuals", [*given, "None"]
    elif fact.role == "jvp" and len(given) == 1 and (primal := _primal_call(rule)):
        title, given = "return the value beside its tangent", [primal, *given]
    else:
        raise Decline("what is missing is not plain")
    return patch(title, replace(results[0], containers.spell_tuple(given)), note=note)


def _primal_call(rule: syntax.Function) -> str | None:
    """`f(*primals)`, for the `f` whose `defjvp` is given the rule."""
    reads = names.reads(rule.name, rule) if isinstance(rule, ast.FunctionDef) else [rule]
    given_to = [getattr(syntax.parent(read), "func", None) for read in reads]
    taken = syntax.positional_parameters(rule)
    primals = adapters.worker(rule).names.get(taken[0]) if len(taken) == 2 else None
    for registrar in (*getattr(rule, "decorator_list", ()), *given_to):
        if primals and isinstance(registrar, ast.Attribute) and registrar.attr == "defjvp":
            return f"{syntax.text(registrar.value)}(*{primals})"
    return None
