"""Sees through a function that only hands its arguments on, such as `lambda carry, x: step(params, carry, x)`."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from jaxdoctor.source import names, routes, syntax
from jaxdoctor.source.program import program_of

_MOST_LAYERS = 4


@dataclass(frozen=True)
class Adapted:
    function: syntax.Function
    names: dict[str, str]  # its name for each parameter that the adapter hands on


def worker(function: syntax.Function) -> Adapted:
    """The function that this one only forwards to, or else itself. It has no other caller, so it is safe to edit."""
    found = _itself(function)
    for _ in range(_MOST_LAYERS):
        if (inner := _adapted(found.function)) is None:
            break
        renamed = {own: inner.names[name] for own, name in found.names.items() if name in inner.names}
        found = Adapted(inner.function, renamed)
    return found


def adapter(function: syntax.Function) -> tuple[syntax.Function, dict[str, str]]:
    """The outermost function that forwards to this one, and its name for each of this one's parameters."""
    outermost = function
    for _ in range(_MOST_LAYERS):
        outer = syntax.function(mention) if (mention := _only_mention(outermost)) else None
        if outer is None or (found := _adapted(outer)) is None or found.function is not outermost:
            break
        outermost = outer
    found = worker(outermost)
    if found.function is not function:  # it is an adapter itself
        return function, _itself(function).names
    return outermost, {inner: own for own, inner in found.names.items()}


def _itself(function: syntax.Function) -> Adapted:
    return Adapted(function, {parameter.arg: parameter.arg for parameter in syntax.parameters(function)})


def _adapted(function: syntax.Function) -> Adapted | None:
    own, call = _itself(function).names, syntax.only_result(function)
    is_all = isinstance(function, ast.Lambda) or isinstance(syntax.first_statement(function), ast.Return)
    if not is_all or not isinstance(call, ast.Call):
        return None
    route = routes.route(call)
    if route.function is None or route.crossings or _only_mention(route.function) is not call.func:
        return None
    passed = {value.id: name for name, value in route.passed.items() if isinstance(value, ast.Name) and value.id in own}
    is_whole = sum(isinstance(node, ast.Name) and node.id in own for node in ast.walk(call)) == len(passed)
    return Adapted(route.function, passed) if is_whole else None


def _only_mention(function: syntax.Function) -> ast.expr | None:
    if not isinstance(function, ast.FunctionDef) or syntax.owner(function):
        return None
    named = program_of(function).nodes(ast.expr, containing=function.name)
    found = [node for node in named if syntax.identifier(node) == function.name and names.follow(node) is function]
    return found[0] if len(found) == 1 else None
