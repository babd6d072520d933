"""Moves an argument in or out of `nondiff_argnums`, and changes the derivative's functions to match."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from jaxdoctor.families.static_arg.rules import _declare
from jaxdoctor.families.static_arg.rules._boundary import Boundary, CallArgument
from jaxdoctor.report import Edit, Patch
from jaxdoctor.rewrite import basic, containers
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.source import callees, names, syntax
from jaxdoctor.source.program import program_of


def expects_static(at: Boundary, count: int) -> bool:
    """Whether the derivative was written for this many static arguments, which come ahead of its own two."""
    rule = _rules(at)[-1:]
    return bool(rule) and len(syntax.positional_parameters(rule[0])) == count + 2


def make_ordinary(at: Boundary, slot: CallArgument) -> Patch:
    rules = _rules(at)
    static = [other for other in at.slots if other.static]
    if not expects_static(at, len(static)) or slot.position is None or not isinstance(rules[-1], ast.FunctionDef):
        raise Decline("the derivative is not a plain function")
    derivative = rules[-1]
    parameter = syntax.parameters(derivative)[static.index(slot)]
    place = sum(not other.static for other in at.slots[: slot.position])
    if len(rules) == 2:
        edits = _save_as_residual(rules[0], derivative, parameter, slot.position, place)
    else:
        edits = _take_from_primals(derivative, parameter, place)
    return basic.patch(
        f"pass `{slot.parameter}` as an ordinary argument, with no derivative",
        _declare.static_edits(at, remove=[slot]),
        _remove_parameter(derivative, parameter),
        edits,
        oracle="uncompiled",
    )


def _rules(at: Boundary) -> list[syntax.Function]:
    """The forward and backward functions, or the JVP."""
    for node in program_of(at.route.call).nodes(ast.Attribute, containing=".def"):
        reached = callees.callee(node.value) if node.attr in ("defvjp", "defjvp") else None
        if reached and reached.function is at.route.function:
            above = syntax.parent(node)
            given = [names.resolve(argument) for argument in above.args] if isinstance(above, ast.Call) else [above]
            found = [function for function in given if isinstance(function, syntax.Function)]
            return found if len(found) == (2 if node.attr == "defvjp" else 1) else []
    return []


def _save_as_residual(
    forward: syntax.Function, backward: ast.FunctionDef, parameter: ast.arg, position: int, place: int
) -> Iterator[Edit]:
    name = syntax.positional_parameters(forward)[position]
    saved = [_tuple(result).elts[-1] for result in syntax.results(forward)]
    residuals = syntax.parameters(backward)[-2]
    if all(isinstance(residual, ast.Constant) and residual.value is None for residual in saved):
        yield from (basic.replace(residual, name) for residual in saved)
        yield basic.replace(residuals, parameter.arg)
    else:
        packed = names.fresh("saved", backward)
        yield from (edit for residual in saved for edit in basic.wrap(residual, f"({name}, ", ")"))
        yield basic.replace(residuals, packed)
        yield basic.insert_before(backward.body[0], f"{parameter.arg}, {residuals.arg} = {packed}")
    yield from (_insert_member(_tuple(result), place, "None") for result in syntax.results(backward))


def _take_from_primals(jvp: ast.FunctionDef, parameter: ast.arg, place: int) -> Iterator[Edit]:
    for packed, name in zip(syntax.positional_parameters(jvp)[-2:], (parameter.arg, "_"), strict=True):
        for use in (node for node in ast.walk(jvp) if isinstance(node, ast.Name) and node.id == packed):
            match syntax.parent(use):
                case ast.Assign(targets=[ast.Tuple() as target]):
                    yield _insert_member(target, place, name)
                case ast.Tuple(elts=values) as both if isinstance(assign := syntax.parent(both), ast.Assign):
                    yield _insert_member(_tuple(_tuple(assign.targets[0]).elts[values.index(use)]), place, name)
                case _:
                    raise Decline("the primals are not simply unpacked")


def _tuple(node: ast.expr) -> ast.Tuple:
    if not isinstance(node, ast.Tuple) or any(isinstance(member, ast.Starred) for member in node.elts):
        raise Decline("the tuple is not written out")
    return node


def _insert_member(group: ast.Tuple, index: int, code: str) -> Edit:
    members = [syntax.text(member) for member in group.elts]
    joined = ", ".join([*members[:index], code, *members[index:]])
    return basic.replace(group, joined if containers.is_bare(group) else f"({joined})")


def _remove_parameter(function: ast.FunctionDef, parameter: ast.arg) -> Edit:
    parameters, document = syntax.parameters(function), syntax.document(function)
    following = parameters[parameters.index(parameter) + 1]
    return basic.replace_span(document, document.span(syntax.span(parameter).start, syntax.span(following).start), "")
