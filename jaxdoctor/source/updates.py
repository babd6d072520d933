"""Recognises `array.at[index].set(value)` and its kin."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from jaxdoctor.source import callees, names, syntax, wrappers
from jaxdoctor.source.document import Document
from jaxdoctor.source.program import program_of

_METHODS = ("set", "add", "subtract", "multiply", "mul", "divide", "power", "min", "max", "apply")
METHOD_FOR = {ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide", ast.Pow: "power"}
_STARTS_LINE = re.compile(r"""(?m)^[ \t]+[\w.\[\]"']+\.at\[""")


def updated_array(call: ast.AST) -> ast.expr | None:
    """The array that an update, or a chain of them, starts from."""
    match call:
        case ast.Call(func=ast.Attribute(value=ast.Subscript(value=ast.Attribute(value=array, attr="at")), attr=name)):
            return (updated_array(array) or array) if name in _METHODS else None
    return None


def without_at(expression: ast.expr) -> ast.expr:
    return expression.value if isinstance(expression, ast.Attribute) and expression.attr == "at" else expression


def always_dropped(cell: Document) -> Iterator[ast.Call]:
    """The `.at` updates whose result is discarded, and which must have run if the cell finished."""
    if not any(_STARTS_LINE.search(document.text) for document in program_of(cell).live.documents(containing=".at[")):
        return
    scopes: list[syntax.Function | ast.Module] = [cell.tree]
    for scope in scopes:
        for node in _unconditional(scope):
            array = updated_array(node)
            if isinstance(node, ast.Call) and array and isinstance(syntax.parent(node), ast.Expr) and _is_value(array):
                yield node
            for reached in _run_by(node):
                scopes += [] if reached in scopes else [reached]


def _unconditional(scope: syntax.Function | ast.Module) -> Iterator[ast.AST]:
    pending = syntax.body(scope) if isinstance(scope, syntax.Function) else list[ast.AST](scope.body)
    while pending:
        node = pending.pop(0)
        if isinstance(node, ast.If | ast.Try | ast.Match):
            if any(isinstance(part, ast.Return) for part in ast.walk(node)):
                return
        elif not isinstance(node, syntax.Function | ast.ClassDef | ast.IfExp | ast.BoolOp):
            yield node
            pending[:0] = ast.iter_child_nodes(node)


def _run_by(node: ast.AST) -> Iterator[syntax.Function]:
    if isinstance(node, ast.Call):
        applied = wrappers.transformation(node)
        runs_at_once = applied and applied.row.role in ("loop", "branch", "caller")
        for target in applied.targets if applied and runs_at_once else [node.func]:
            if reached := callees.callee(target):
                yield reached.function


def _is_value(array: ast.expr) -> bool:
    """A `Ref` is updated in place by the same spelling, but is neither returned nor made by `jax.numpy`."""
    function, made = syntax.function(array), names.resolve(array)
    if function is None or not isinstance(array, ast.Name):
        return False
    returned = (member for result in syntax.results(function) for member in getattr(result, "elts", [result]))
    is_made = names.maker(made).startswith("jax.numpy.")
    return is_made or array.id in map(ast.unparse, returned)
