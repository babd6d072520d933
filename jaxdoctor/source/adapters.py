"""Sees through a function that only hands its arguments on, such as `lambda carry, x: step(params, carry, x)`."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from jaxdoctor.source import names, routes, syntax
from jaxdoctor.source.program import program_of

_MOST_LAYERS = 4


@dataclass(frozen=True)
class Worker:
    function: syntax.Function
    names: dict[str, str]  # its name for each parameter that the adapter hands on


def worker(function: syntax.Function) -> Worker:
    """The function itself, or the one that it adapts. Nothing else uses that one, so it may be edited in its place."""
    found = _itself(function)
    for _ in range(_MOST_LAYERS):
        if (inner := _adapted(found.function)) is None:
            break
        found = Worker(
            inner.function, {own: inner.names[name] for own, name in found.names.items() if name in inner.names}
        )
    return found


def adapter(function: syntax.Function) -> tuple[syntax.Function, dict[str, str]]:
    """The other way: the outermost adapter or else the function, and its name for each parameter of the function."""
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


def _itself(function: syntax.Function) -> Worker:
    return Worker(function, {each.arg: each.arg for each in syntax.parameters(function)})


def _adapted(function: syntax.Function) -> Worker | None:
    own, call = _itself(function).names, syntax.only_result(function)
    is_all = isinstance(function, ast.Lambda) or isinstance(syntax.first_statement(function), ast.Return)
    if not is_all or not isinstance(call, ast.Call):
        return None
    route = routes.route(call)
    if route.function is None or route.crossings or _only_mention(route.function) is not call.func:
        return None
    passed = {each.id: name for name, each in route.passed.items() if isinstance(each, ast.Name) and each.id in own}
    is_whole = sum(isinstance(each, ast.Name) and each.id in own for each in ast.walk(call)) == len(passed)
    return Worker(route.function, passed) if is_whole else None


def _only_mention(function: syntax.Function) -> ast.expr | None:
    if not isinstance(function, ast.FunctionDef) or syntax.owner(function):
        return None
    named = program_of(function).nodes(ast.expr, containing=function.name)
    found = [each for each in named if syntax.identifier(each) == function.name and names.follow(each) is function]
    return found[0] if len(found) == 1 else None
