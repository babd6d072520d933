"""`has_aux` does not fit what the function returns.

With `has_aux=True` the function must return the pair `(value, aux)`, and without it the value alone.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.autodiff import AuxMismatch
from jaxdoctor.evidence.core import Evidence
from jaxdoctor.report import Edit, Patch
from jaxdoctor.rewrite.basic import Decline, patch, replace
from jaxdoctor.rewrite.options import set_options
from jaxdoctor.rules.autodiff._derivative import Taken, taken
from jaxdoctor.rules.fault import Fault
from jaxdoctor.source import syntax
from jaxdoctor.source.program import Program

WRONG = """
import jax

slope, residual = jax.grad(lambda w: (w**2, w))(3.0)
"""
RIGHT = """
import jax

slope, residual = jax.grad(lambda w: (w**2, w), has_aux=True)(3.0)
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for fact in evidence.of(AuxMismatch):
        derivative = taken(fact.derivative, program)
        if derivative is None:
            continue
        result = next(iter(derivative.results), None)
        count = len(result.elts) if isinstance(result, ast.Tuple) else None
        if fact.container:
            message = f"{derivative.subject} returns a {fact.container}, but `{derivative.name}` has no `has_aux=True`"
            patches = [partial(_add, derivative), partial(_drop_the_rest, derivative)]
        else:
            returned = f"{count} values" if count else "one value"
            message = f"`has_aux=True` needs a pair, but {derivative.subject} returns {returned}"
            patches = [partial(_group if count else _remove, derivative)]
        yield Fault(
            message,
            derivative.place,
            "needs a scalar" if fact.container else "expects `(value, aux)`",
            [(result, "returned here")],
            notes=["With `has_aux=True` the function returns `(value, aux)`, and only the value is differentiated."],
            advice="return `(value, aux)` and pass `has_aux=True`, or return the value alone and leave it out",
            explains_error=True,
            patches=patches,
        )


def _expects_aux(derivative: Taken) -> bool | None:
    """Whether the caller unpacks auxiliary data. None where its text does not tell."""
    applied, targets = derivative.transformation(), derivative.targets
    if targets is None:
        return None
    if applied.kind == "value_and_grad":
        return isinstance(targets.elts[0], ast.Tuple) if isinstance(targets, ast.Tuple) else None
    if not isinstance(targets, ast.Tuple):
        return False
    argnums = syntax.argument(applied.options, 1, "argnums") if applied.options else None
    return isinstance(targets.elts[0], ast.Tuple) if isinstance(argnums, ast.Tuple | ast.List) else True


def _add(derivative: Taken) -> Patch:
    if _expects_aux(derivative) is False and not derivative.transformation().is_decorator:
        raise Decline("the caller would take the pair for the gradient")
    edits = [*set_options(derivative.transformation(), {"has_aux": "True"}), *_grouped(derivative)]
    return patch("pass `has_aux=True`", edits, oracle="gradient" if _expects_aux(derivative) else "none")


def _drop_the_rest(derivative: Taken) -> Patch:
    if _expects_aux(derivative):
        raise Decline("the caller wants the rest")
    return patch("differentiate the first result alone", derivative.through("[0]"))


def _remove(derivative: Taken) -> Patch:
    if _expects_aux(derivative):
        raise Decline("the caller wants data that the function does not return")
    return patch("leave out `has_aux`", set_options(derivative.transformation(), {"has_aux": None}), oracle="gradient")


def _group(derivative: Taken) -> Patch:
    return patch("return the auxiliary values as one tuple", _grouped(derivative), oracle="gradient")


def _grouped(derivative: Taken) -> list[Edit]:
    """`loss, a, b` becomes `loss, (a, b)`, in the function and where its result is unpacked."""
    long = [each for each in derivative.results if isinstance(each, ast.Tuple) and len(each.elts) > 2]
    match derivative.targets:
        case ast.Tuple(elts=[ast.Tuple(elts=[_, _, _, *_]) as unpacked, _]) if long:
            long.append(unpacked)
    edits = []
    for each in long:
        first, *rest = map(syntax.text, each.elts)
        grouped = f"{first}, ({', '.join(rest)})"
        edits.append(replace(each, grouped if isinstance(syntax.parent(each), ast.Return) else f"({grouped})"))
    return edits
