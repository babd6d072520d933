"""Fixes a carry that starts as `None`, which often means that the first step is special."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from jaxdoctor.evidence.trees import Path, Tree
from jaxdoctor.families.carry_mismatch.rules._loop import CarryLoop
from jaxdoctor.report import Edit
from jaxdoctor.rewrite import basic
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.source import names, placeholders, syntax
from jaxdoctor.toolkit.fault import PatchOption, option
from jaxdoctor.toolkit.mismatch.retyping import at_source_first
from jaxdoctor.toolkit.mismatch.structures import restructure


def options(loop: CarryLoop, path: Path, end: Tree) -> Iterator[PatchOption]:
    """All are marked exact, so that a trial compares them with plain Python: only the body knows what `None` meant."""
    place = loop.start.place(path)
    filled = at_source_first(loop.start, path, partial(restructure, have=Tree("None"), want=end))
    zeros = [replace(choice, exact=True) for choice in filled]
    fallback = _value_when_none(loop)
    if fallback is None or placeholders.fill_value(fallback) == 0:
        yield from zeros
    if fallback is None:
        return
    steps = loop.argument("xs")
    if steps is not None and _is_element(loop, fallback) and loop.fact.element and loop.fact.element.matches(end):
        first = f"{basic.operand(steps)}[0]"
        yield option(f"start from `{first}`", place, lambda: [basic.replace(loop.start.editable(path), first)], True)
    yield option("take the first step before the loop", place, partial(_peel, loop), exact=True)


def _value_when_none(loop: CarryLoop) -> ast.AST | None:
    """What the body does on finding `None`, if it looks."""
    for node in syntax.walk_scope(loop.body.function) if loop.body.function else ():
        match node:
            case ast.If(test=test) | ast.IfExp(test=test) if ast.unparse(test).endswith((" is None", " is not None")):
                arm = node.body if ast.unparse(test).endswith(" is None") else node.orelse
                if isinstance(arm, ast.expr):
                    return arm
                return getattr(arm[0], "value", node) if arm else node
    return None


def _is_element(loop: CarryLoop, value: ast.AST) -> bool:
    """The first step just takes the element that it is given."""
    return all(ast.unparse(member) in loop.inputs[-1:] for member in getattr(value, "elts", [value]))


def _peel(loop: CarryLoop) -> list[Edit]:
    start = loop.start.expression
    if loop.fact.call.construct == "fori_loop":
        lower, body = loop.argument("lower"), loop.argument("body_fun")
        if lower is None or start is None or not isinstance(body, ast.Name | ast.Attribute):
            raise Decline("the loop's arguments are not plain")
        is_number = isinstance(lower, ast.Constant) and isinstance(lower.value, int)
        second = str(ast.literal_eval(lower) + 1) if is_number else f"{basic.operand(lower)} + 1"
        return [basic.replace(lower, second), *basic.wrap(start, f"{syntax.text(body)}({syntax.text(lower)}, ", ")")]
    return _peel_scan(loop)


def _peel_scan(loop: CarryLoop) -> list[Edit]:
    body, start, steps, whole = loop.argument("f"), loop.start.expression, loop.argument("xs"), loop.fact.returned
    statement, element = syntax.statement(loop.call), loop.fact.element
    if not (isinstance(body, ast.Name | ast.Attribute) and start and steps and whole and element and element.type):
        raise Decline("the loop's arguments are not plain")
    match statement:
        case ast.Assign(targets=[ast.Tuple(elts=[_, ast.Name(id=outputs)])], value=ast.Call() as call):
            if call is not loop.call or len(call.args) + len(call.keywords) != 3 or whole.children[1].children:
                raise Decline("the outputs are not one array")
        case _:
            raise Decline("the loop's results are not unpacked")
    is_used = outputs != "_" and whole.children[1].kind != "None"
    carry, first = names.fresh("first_carry", call), names.fresh("first_output", call) if is_used else "_"
    step = f"{carry}, {first} = {syntax.text(body)}({syntax.text(start)}, {basic.operand(steps)}[0])"
    edits = [
        basic.insert_before(statement, step),
        basic.replace(start, carry),
        basic.replace(steps, f"{basic.operand(steps)}[1:]"),
    ]
    if is_used:
        imports = Imports(call)
        joined = f"{outputs} = {imports.spell('jax.numpy.concatenate')}([{first}[None], {outputs}])"
        edits += [basic.insert_after(statement, joined), *imports.edits]
    return edits
