"""Mends branches that each return what `vjp` or `linearize` gave them, by differentiating the whole choice."""

from __future__ import annotations

import ast
from functools import partial

from jaxdoctor.families.branch_mismatch.rules import _choice
from jaxdoctor.families.branch_mismatch.rules._branches import Branches
from jaxdoctor.report import Edit
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.source import names, syntax
from jaxdoctor.toolkit.mismatch.remedies import Remedy
from jaxdoctor.toolkit.mismatch.sides import PULLBACK_MAKERS, Side

ADVICE = "No two pullbacks have one structure: differentiate the whole choice, or call each inside its branch."


def around_the_choice(branches: Branches) -> Remedy:
    return Remedy("differentiate the choice, not each branch", branches.call, partial(_edits, branches), exact=True)


def _edits(branches: Branches) -> list[Edit]:
    call, selector = branches.call, branches.selector
    if not isinstance(call, ast.Call) or selector is None or branches.fact.call.library != "jax":
        raise Decline("the choice is not written out")
    derivatives = [_derivative(side) for side in branches.sides]
    pairs = zip(branches.sides, derivatives, strict=True)
    spelled = [[_at_the_choice(each, side, branches) for each in derivative.args] for side, derivative in pairs]
    if len({(names.maker(each), *given[1:]) for each, given in zip(derivatives, spelled, strict=True)}) > 1:
        raise Decline("the branches differentiate in different ways, or at different points")
    functions = ", ".join(given[0] for given in spelled)
    listed = f"[{functions}]" if branches.fact.call.construct == "switch" else functions
    imports = Imports(call)
    choice = f"{imports.spell('functools.partial')}({syntax.text(call.func)}, {syntax.text(selector)}, {listed})"
    whole = f"{imports.spell(names.maker(derivatives[0]))}({', '.join([choice, *spelled[0][1:]])})"
    return [_choice.put_in_place(call, whole), *imports.edits]


def _derivative(side: Side) -> ast.Call:
    is_all = side.function is not None and len(syntax.body(side.function)) == 1
    match side.expression:
        case ast.Call(args=[_, _, *_], keywords=[]) as call if is_all and names.maker(call) in PULLBACK_MAKERS:
            return call
    raise Decline("a branch does more than differentiate")


def _at_the_choice(argument: ast.expr, side: Side, branches: Branches) -> str:
    """How an expression in a branch is spelled outside it."""
    parameters = list(side.parameters)
    if isinstance(argument, ast.Name) and argument.id in parameters and len(parameters) == len(branches.operands):
        return syntax.text(branches.operands[parameters.index(argument.id)])
    if any(names.bindings(name, argument) != names.bindings(name, branches.call) for name in syntax.names_in(argument)):
        raise Decline("a name means something else outside the branch")
    return syntax.text(argument)
