"""Signs that the same random numbers are wanted."""

from __future__ import annotations

import ast
import re

from jaxdoctor.families.key_reuse.rules._call_chain import KeyCall
from jaxdoctor.source import callees, dataflow, loops, names, routes, syntax, transformations
from jaxdoctor.source.prng import random_function

_COMPARES = re.compile(r"close$|equal|^assert|^check_|^corrcoef$")  # of libraries' functions and methods


def is_folded_later(link: KeyCall) -> bool:
    """The parts of a split repeat, but each may be made distinct before it is drawn from."""
    function = syntax.function(link.call)
    scopes: list[ast.AST] = [*transformations.reachable(function)] if function else [syntax.document(link.call).tree]
    return random_function(link.call) == "split" and any(
        random_function(node) == "fold_in" and link.call not in syntax.ancestors(node) and not _holds(node, link.key)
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
    return call in dataflow.backward_slice(expression, lambda binding: syntax.scope(binding) is syntax.scope(call))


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
            has_constant = isinstance(left, ast.Constant) or isinstance(right, ast.Constant)
            return not has_constant and not any(map(dataflow.is_static, ast.walk(node)))
        case ast.Call() if helper := callees.callee(node.func):
            return any(map(_is_library_test, ast.walk(helper.function)))
    return _is_library_test(node)


def _is_library_test(node: ast.AST) -> bool:
    is_librarys = names.maker(node) or isinstance(getattr(node, "func", None), ast.Attribute)
    return bool(is_librarys and _COMPARES.search(dataflow.called(node)))


def _is_contrast(node: ast.AST) -> bool:
    """A finite difference, a ratio, or the better of two: common random numbers."""
    is_difference = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub | ast.Div)
    return is_difference or isinstance(node, ast.Compare) or dataflow.called(node) in ("argmin", "argmax")


def are_alternatives(first: ast.Call, second: ast.Call) -> bool:
    """Only one of the two results is kept, by `where` or by an `if`."""
    around = set(syntax.ancestors(first))
    common = next((above for above in syntax.ancestors(second) if above in around), None)
    if isinstance(common, ast.Call):
        selects = names.qualified(common.func) in ("jax.numpy.where", "jax.lax.select")
        return selects and not any(_holds(test, call) for test in common.args[:1] for call in (first, second))
    if isinstance(common, ast.If):
        return len({any(_holds(statement, call) for statement in common.orelse) for call in (first, second)}) == 2
    return isinstance(common, ast.IfExp)


def _holds(outer: ast.AST, inner: ast.AST | None) -> bool:
    return inner is not None and (outer is inner or outer in syntax.ancestors(inner))
