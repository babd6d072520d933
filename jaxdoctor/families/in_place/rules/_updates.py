"""Rewrites item assignments as `.at[]` updates."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from jaxdoctor.families.in_place.facts import ItemAssignment
from jaxdoctor.families.in_place.rules import _rebinding
from jaxdoctor.report import Edit, Patch
from jaxdoctor.rewrite import basic
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.source import dataflow, names, syntax, updates

_TESTS = ("isnan", "isinf", "isfinite")


def split(target: ast.Subscript, depth: int) -> tuple[ast.expr, list[ast.expr]]:
    """The array, and its indices."""
    array: ast.expr = target
    indices: list[ast.expr] = []
    while isinstance(array, ast.Subscript) and len(indices) < depth:
        indices.insert(0, array.slice)
        array = array.value
    return updates.without_at(array), indices


def functional_updates(
    targets: Sequence[ast.Subscript], others: Sequence[ast.Subscript], fact: ItemAssignment
) -> Patch:
    """`targets` are those of the array that was refused. `others` are those of other arrays, which would be next."""
    statements = list(dict.fromkeys(map(syntax.statement, targets)))
    before, after, edits = _rebinding.assignment(split(targets[-1], fact.depth)[0], fact.owner)
    for statement in statements:
        edits += _rewrite(statement, fact, before, after, is_first=statement is statements[0])
    for other in others:
        with suppress(Decline):  # the next run will report it
            before, after, reach = _rebinding.assignment(other.value)
            if not reach and not _rebinding.caveat(other.value):
                edits += _rewrite(syntax.statement(other), replace(fact, depth=1), before, after, is_first=False)
    array = split(targets[0], fact.depth)[0]
    title = f"update `{syntax.brief(array)}` with `.at[]`, and keep the result"
    return basic.patch(title, edits, note=_rebinding.caveat(array))


def _stores(statement: ast.stmt, depth: int) -> list[tuple[ast.Subscript, ast.expr]]:
    """Each target with its value. In a swap, every value still reads the old array."""
    pairs: list[tuple[ast.expr, ast.expr | None]] = []
    match statement:
        case ast.Assign([ast.Tuple(members)]):
            pairs = [(member, names.assigned_value(member)) for member in members]
        case ast.Assign([target], value) | ast.AugAssign(target, _, value):
            pairs = [(target, value)]
        case ast.Assign(targets, value) if not any(isinstance(node, ast.Call) for node in ast.walk(value)):
            pairs = [(target, value) for target in targets]
    stores = [(target, value) for target, value in pairs if isinstance(target, ast.Subscript) and value]
    if len(stores) < len(pairs) or len({ast.unparse(split(target, depth)[0]) for target, _ in stores}) != 1:
        raise Decline("the statement does more than assign to one array")
    return stores


def _rewrite(statement: ast.stmt, fact: ItemAssignment, before: str, after: str, *, is_first: bool) -> list[Edit]:
    pairs = _stores(statement, fact.depth)
    imports = Imports(statement)
    array, indices = split(pairs[0][0], fact.depth)
    spare = (
        _axes_after_mask(indices[0], array, fact, is_first) if fact.traced and len(pairs) == len(indices) == 1 else None
    )
    if spare is None:
        new = basic.operand(array) + "".join(_update(statement, *pair, fact.depth, imports) for pair in pairs)
    else:
        new = _masked(statement, array, indices[0], spare, pairs[0][1], imports)
    if "#" in syntax.text(statement) and "#" not in new:
        raise Decline("a comment would be lost")
    return [basic.replace(statement, before + new + after), *imports.edits]


def _update(statement: ast.stmt, target: ast.Subscript, value: ast.expr, depth: int, imports: Imports) -> str:
    array, indices = split(target, depth)
    if any(isinstance(node, ast.Slice | ast.List | ast.Compare) for index in indices[:-1] for node in ast.walk(index)):
        raise Decline("these indices cannot be joined into one")
    members = [member for index in indices for member in (index.elts if isinstance(index, ast.Tuple) else [index])]
    index = ", ".join(
        f"{imports.spell('jax.numpy.array')}({syntax.text(member)})"
        if isinstance(member, ast.List)
        else syntax.text(member)
        for member in members
    )
    given = basic.operand(value) if isinstance(value, ast.Tuple) else syntax.text(value)
    if not isinstance(statement, ast.AugAssign):
        return f".at[{index}].set({given})"
    if method := updates.METHOD_FOR.get(type(statement.op)):
        return f".at[{index}].{method}({given})"
    old = f"{basic.operand(array)}[{index}]"
    return f".at[{index}].set({old} {syntax.symbol(statement.op)} {basic.operand(value)})"


def _axes_after_mask(index: ast.expr, array: ast.expr, fact: ItemAssignment, is_first: bool) -> int | None:
    """None where the index is no mask. Only the first statement ran, so for the others the text must tell."""
    if is_first:
        return len(fact.type.shape) - fact.mask_rank if fact.type and fact.mask_rank else None
    return 0 if _tests_elements(index, ast.unparse(array)) else None


def _tests_elements(index: ast.AST, array: str) -> bool:
    """Whether an index is a test of each of the array's own elements, as in `x[x < 0]`."""
    match names.resolve(index):
        case ast.UnaryOp(ast.Invert(), operand):
            return _tests_elements(operand, array)
        case ast.BinOp(left, ast.BitAnd() | ast.BitOr(), right):
            return _tests_elements(left, array) or _tests_elements(right, array)
        case ast.Compare(left, _, [right]):
            return any(ast.unparse(_magnitude_of(side)) == array for side in (left, right))
        case ast.Call(args=[tested]) as call:
            return dataflow.called(call) in _TESTS and ast.unparse(tested) == array
    return False


def _magnitude_of(node: ast.expr) -> ast.expr:
    return node.args[0] if isinstance(node, ast.Call) and dataflow.called(node) == "abs" and node.args else node


def _masked(statement: ast.stmt, array: ast.expr, mask: ast.expr, spare: int, value: ast.expr, imports: Imports) -> str:
    """A traced mask selects an unknown number of elements, so all are computed and `where` picks."""
    new = basic.operand(value) if isinstance(statement, ast.AugAssign) else syntax.text(value)
    new = new.replace(f"[{syntax.text(mask)}]", "")
    if isinstance(statement, ast.AugAssign):
        new = f"{basic.operand(array)} {syntax.symbol(statement.op)} {new}"
    test = f"{basic.operand(mask)}[...{', None' * spare}]" if spare else syntax.text(mask)
    return f"{imports.spell('jax.numpy.where')}({test}, {new}, {syntax.text(array)})"
