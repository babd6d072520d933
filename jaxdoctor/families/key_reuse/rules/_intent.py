"""Signs that the same random numbers are wanted."""

from __future__ import annotations

import ast
import re

from jaxdoctor.families.key_reuse.rules._trail import Hop, random_function
from jaxdoctor.source import dataflow, loops, names, routes, syntax, transformations

_HELD_FIXED = re.compile(r"(?<![a-z])(fixed|frozen|common|shared|same|crn|eval[a-z]*|val|valid[a-z]*|test)(?![a-z])")
_COMPARES = re.compile(r"close$|equal|^assert|^check_|^corrcoef$")


def is_named_fixed(node: ast.AST) -> bool:
    return bool(_HELD_FIXED.search(syntax.text(node).lower()))


def is_folded_later(hop: Hop) -> bool:
    """The parts of a split repeat, but each may be made distinct before it is drawn from."""
    function = syntax.function(hop.call)
    scopes: list[ast.AST] = [*transformations.reachable(function)] if function else [syntax.document(hop.call).tree]
    return random_function(hop.call) == "split" and any(
        random_function(node) == "fold_in" and hop.call not in syntax.ancestors(node) and not _holds(node, hop.key)
        for scope in scopes
        for node in ast.walk(scope)
    )


def takes_one_part(split: ast.Call) -> str | None:
    """The index in `split(key)[1]`."""
    above = syntax.parent(split)
    return syntax.text(above.slice) if isinstance(above, ast.Subscript) and above.value is split else None


def is_compared(*calls: ast.Call) -> bool:
    """One expression tests the results of all these calls against each other."""
    is_one_helper = len({syntax.text(call.func) for call in calls}) == 1 and not random_function(calls[0])
    return any(
        (_is_test(node) or (is_one_helper and len(calls) > 1 and _is_contrast(node)))
        and all(_reads_result(node, call) for call in calls)
        for node in ast.walk(syntax.scope(calls[0]))
    )


def is_one_function(one: ast.Call, other: ast.Call) -> bool:
    function = routes.route(one).function
    return syntax.text(one.func) == syntax.text(other.func) or bool(
        function and function is routes.route(other).function
    )


def is_computed_from(expression: ast.expr, call: ast.Call) -> bool:
    """Within the call's own function or cell."""
    found = list(ast.walk(expression))
    for node in found:
        binding = names.definition(node) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) else None
        value = dataflow.given_to(binding) if binding and syntax.scope(binding) is syntax.scope(call) else None
        if value is not None and value not in found:
            found += ast.walk(value)
    return call in found


def is_contrasted(one: ast.Call, other: ast.Call) -> bool:
    """A difference, ratio or comparison has the result of one call on each side."""
    # Two runs of one helper may be summed up first. Other results meet further down for many reasons.
    reads = is_computed_from if is_one_function(one, other) and not random_function(one) else _reads_result
    for node in filter(_is_contrast, ast.walk(syntax.scope(one))):
        sides = [side for side in ast.iter_child_nodes(node) if isinstance(side, ast.expr)]
        if {(reads(side, one), reads(side, other)) for side in sides} == {(True, False), (False, True)}:
            return True
    return False


def _reads_result(node: ast.AST, call: ast.Call) -> bool:
    return _holds(node, call) or bool(_kept_in(call) & syntax.names_in(node))


def _kept_in(call: ast.Call) -> set[str]:
    match syntax.statement(call):
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=collected), attr="append"))):
            return {collected}
        case statement:
            return loops.assigned_by(statement)


def _is_test(node: ast.AST) -> bool:
    match node:
        case ast.Compare(left=left, ops=[ast.Eq() | ast.NotEq()], comparators=[right]):
            return not any(isinstance(side, ast.Constant) or "shape" in syntax.text(side) for side in (left, right))
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return bool(_COMPARES.search(name))
    return False


def _is_contrast(node: ast.AST) -> bool:
    """A finite difference, a ratio, or the better of two: common random numbers."""
    is_difference = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub | ast.Div)
    return is_difference or isinstance(node, ast.Compare) or dataflow.called(node) in ("argmin", "argmax")


def are_alternatives(first: ast.Call, second: ast.Call) -> bool:
    """Only one of the two results is kept, by `where` or by an `if`."""
    around = set(syntax.ancestors(first))
    common = next((each for each in syntax.ancestors(second) if each in around), None)
    if isinstance(common, ast.Call):
        selects = names.qualified(common.func) in ("jax.numpy.where", "jax.lax.select")
        return selects and not any(_holds(test, call) for test in common.args[:1] for call in (first, second))
    if isinstance(common, ast.If):
        return len({any(_holds(each, call) for each in common.orelse) for call in (first, second)}) == 2
    return isinstance(common, ast.IfExp)


def _holds(outer: ast.AST, inner: ast.AST | None) -> bool:
    return inner is not None and (outer is inner or outer in syntax.ancestors(inner))
