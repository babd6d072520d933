"""Rewrites item assignments as `.at[]` updates."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from jaxdoctor.evidence.buffers import ItemAssignment
from jaxdoctor.report import Edit, Patch
from jaxdoctor.rewrite import basic
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.rules.in_place import _rebinding
from jaxdoctor.source import names, placeholders, syntax, updates

_TESTS = ("isnan", "isinf", "isfinite")


def split(target: ast.Subscript, depth: int) -> tuple[ast.expr, list[ast.expr]]:
    """The array, and its indices."""
    array: ast.expr = target
    indices: list[ast.expr] = []
    while isinstance(array, ast.Subscript) and len(indices) < depth:
        indices.insert(0, array.slice)
        array = array.value
    return updates.without_at(array), indices


def functional_updates(targets: Sequence[ast.Subscript], fact: ItemAssignment) -> Patch:
    statements = list(dict.fromkeys(map(syntax.statement, targets)))
    before, after, reach = _rebinding.assignment(split(targets[-1], fact.depth)[0], fact.owner)
    edits = [
        edit for each in statements for edit in _rewrite(each, fact, before, after, is_first=each is statements[0])
    ]
    array = split(targets[0], fact.depth)[0]
    title = f"update `{syntax.brief(array)}` with `.at[]`, and keep the result"
    return basic.patch(title, edits, reach, note=_rebinding.caveat(array))


def _rewrite(statement: ast.stmt, fact: ItemAssignment, before: str, after: str, *, is_first: bool) -> list[Edit]:
    match statement:
        case (
            ast.Assign(targets=[ast.Subscript() as target], value=value)
            | ast.AugAssign(target=ast.Subscript() as target, value=value)
        ):
            pairs = [(target, value)]
        case ast.Assign(targets=[ast.Tuple(elts=members)]):  # a swap: each value still reads the old array
            pairs = [
                (each, given)
                for each in members
                if isinstance(each, ast.Subscript) and (given := names.assigned_value(each))
            ]
            if len(pairs) < len(members) or len({ast.unparse(split(each, fact.depth)[0]) for each, _ in pairs}) > 1:
                raise Decline("the statement assigns to other things too")
        case _:
            raise Decline("the statement is not a plain assignment")
    imports = Imports(statement)
    array, indices = split(pairs[0][0], fact.depth)
    is_mask = len(pairs) == len(indices) == 1 and ((fact.mask and is_first) or _compares(indices[0], array))
    masked = _masked(statement, array, indices[0], pairs[0][1], imports) if is_mask and fact.traced else None
    new = masked or basic.operand(array) + "".join(_update(statement, *pair, fact.depth, imports) for pair in pairs)
    if "#" in syntax.text(statement) and "#" not in new:
        raise Decline("a comment would be lost")
    return [basic.replace(statement, before + new + after), *imports.edits]


def _update(statement: ast.stmt, target: ast.Subscript, value: ast.expr, depth: int, imports: Imports) -> str:
    array, indices = split(target, depth)
    if any(isinstance(node, ast.Slice | ast.List | ast.Compare) for index in indices[:-1] for node in ast.walk(index)):
        raise Decline("these indices cannot be joined into one")
    members = [member for index in indices for member in (index.elts if isinstance(index, ast.Tuple) else [index])]
    index = ", ".join(
        f"{imports.spell('jax.numpy.array')}({syntax.text(each)})" if isinstance(each, ast.List) else syntax.text(each)
        for each in members
    )
    given = basic.operand(value) if isinstance(value, ast.Tuple) else syntax.text(value)
    if not isinstance(statement, ast.AugAssign):
        return f".at[{index}].set({given})"
    if method := updates.METHOD_FOR.get(type(statement.op)):
        return f".at[{index}].{method}({given})"
    old = f"{basic.operand(array)}[{index}]"
    return f".at[{index}].set({old} {syntax.symbol(statement.op)} {basic.operand(value)})"


def _compares(index: ast.expr, array: ast.expr) -> bool:
    """Whether an index is a test of the array's own elements, as in `x[x < 0]`."""
    tests = [
        node for node in ast.walk(index) if isinstance(node, ast.Compare) or placeholders.array_function(node) in _TESTS
    ]
    is_whole = not any(
        isinstance(node, ast.Subscript) and ast.unparse(node.value) == ast.unparse(array) for node in ast.walk(index)
    )
    return (
        not isinstance(index, ast.Tuple)
        and is_whole
        and any(ast.unparse(array) in map(ast.unparse, ast.walk(test)) for test in tests)
    )


def _masked(statement: ast.stmt, array: ast.expr, mask: ast.expr, value: ast.expr, imports: Imports) -> str:
    """A traced mask selects an unknown number of elements, so all are computed and `where` picks."""
    new = basic.operand(value) if isinstance(statement, ast.AugAssign) else syntax.text(value)
    new = new.replace(f"[{syntax.text(mask)}]", "")
    if isinstance(statement, ast.AugAssign):
        new = f"{basic.operand(array)} {syntax.symbol(statement.op)} {new}"
    return f"{imports.spell('jax.numpy.where')}({syntax.text(mask)}, {new}, {syntax.text(array)})"
