"""Sees through a function that only hands its arguments on, such as `lambda carry, x: step(params, carry, x)`."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from jaxdoctor.source import parts, routes, syntax


@dataclass(frozen=True)
class Worker:
    function: syntax.Function
    names: dict[str, str]  # its name for each parameter that the adapter hands on


def worker(function: syntax.Function) -> Worker:
    """The function itself, or the one that it adapts. Nothing else uses that one, so it may be edited in its place."""
    own = {each.arg: each.arg for each in syntax.parameters(function)}
    call = syntax.only_result(function)
    is_all = isinstance(function, ast.Lambda) or isinstance(syntax.first_statement(function), ast.Return)
    if not is_all or not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
        return Worker(function, own)
    route = routes.route(call)
    inner = route.function
    if not isinstance(inner, ast.FunctionDef) or route.crossings or parts.reads(inner.name, inner) != [call.func]:
        return Worker(function, own)
    passed = {each.id: name for name, each in route.passed.items() if isinstance(each, ast.Name) and each.id in own}
    is_whole = sum(isinstance(each, ast.Name) and each.id in own for each in ast.walk(call)) == len(passed)
    return Worker(inner, passed) if is_whole else Worker(function, own)


def adapter(function: syntax.Function) -> tuple[syntax.Function, dict[str, str]]:
    """The other way: the adapter, or else the function itself, and its name for each of the function's parameters."""
    reads = parts.reads(function.name, function) if isinstance(function, ast.FunctionDef) else []
    outer = syntax.function(reads[0]) if reads else None
    if outer is None or (found := worker(outer)).function is not function:
        return function, {each.arg: each.arg for each in syntax.parameters(function)}
    return outer, {inner: own for own, inner in found.names.items()}
