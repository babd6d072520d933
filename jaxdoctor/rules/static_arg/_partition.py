"""Lets an Equinox module ride in a loop's carry: its arrays are carried, and the body closes over the rest."""

from __future__ import annotations

import ast

from jaxdoctor.report import Patch
from jaxdoctor.rewrite import basic, containers
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.rules.static_arg._boundary import Boundary, Slot
from jaxdoctor.source import names, syntax

CARRY_POSITIONS = {"scan": 0, "fori_loop": 1}  # among the body's parameters


def carry_only_arrays(at: Boundary, slot: Slot) -> Patch:
    call, body, statement = at.route.call, at.route.function, syntax.statement(at.route.call)
    if not isinstance(body, ast.FunctionDef) or syntax.function(body) is not syntax.function(call):
        raise Decline("the body cannot close over the rest of the module")
    is_carry = slot.position == CARRY_POSITIONS[at.kind]
    if not is_carry or not isinstance(statement, ast.Assign) or statement.value is not call:
        raise Decline("the module is not in the carry of a loop whose result is assigned")
    imports, arrays, rest = Imports(body), names.fresh("arrays", call), names.fresh("static", call)
    split, combine, keep, is_array = (
        imports.spell(f"equinox.{name}") for name in ("partition", "combine", "filter", "is_array_like")
    )
    edits = [
        basic.insert_before(statement, f"{arrays}, {rest} = {split}({_whole(slot.node)}, {is_array})"),
        basic.replace(slot.node, arrays),
        basic.insert_before(syntax.first_statement(body), f"{slot.parameter} = {combine}({slot.parameter}, {rest})"),
    ]
    for carry in (_carry_in(result, at.kind) for result in syntax.results(body)):
        edits.append(basic.replace(carry, f"{keep}({_whole(carry)}, {is_array})"))
    final = _carry_in(statement.targets[0], at.kind)
    if syntax.text(final) != "_":
        if "_" in syntax.names_in(final):
            raise Decline("a part of the final carry has no name")
        edits.append(basic.insert_after(statement, f"{syntax.text(final)} = {combine}({_whole(final)}, {rest})"))
    return basic.patch("carry only the arrays, and close over the rest", imports.edits, edits, oracle="uncompiled")


def _carry_in(result: ast.expr, kind: str) -> ast.expr:
    if kind != "scan":
        return result
    if not isinstance(result, ast.Tuple) or len(result.elts) != 2:
        raise Decline("the carry and the output are not written as a pair")
    return result.elts[0]


def _whole(node: ast.expr) -> str:
    return f"({syntax.text(node)})" if containers.is_bare(node) else syntax.text(node)
