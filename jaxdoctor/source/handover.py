"""Follows a value that a function only hands on, out through the calls that were running, to where it was made."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from jaxdoctor.evidence.trees import Path
from jaxdoctor.source import callees, names, origins, parts, routes, syntax, transformations, wrappers
from jaxdoctor.transforms import LOOPS

_MOST_STEPS = 48


@dataclass(frozen=True)
class Source:
    origin: ast.expr
    is_editable: bool  # nothing else is made from the origin, and no other call passes another value
    is_state: bool  # it came in a container, or as the carry of a loop


def is_handed_on(expression: ast.expr) -> bool:
    """A variable, or a member of one, as opposed to something that is computed."""
    if isinstance(expression, ast.Subscript):
        return isinstance(expression.slice, ast.Constant) and is_handed_on(expression.value)
    if isinstance(expression, ast.Attribute):
        return expression.attr != "T" and not names.qualified(expression) and is_handed_on(expression.value)
    return isinstance(expression, ast.Name)


def source(node: ast.expr, keys: Path, running: Sequence[ast.Call]) -> Source | None:
    """Where the part of a value at `keys` was made. `running` has the open calls, outermost first."""
    calls, is_shared, has_other_callers, is_state = list(running), False, False, False
    for _ in range(_MOST_STEPS):
        binding = names.definition(node) if isinstance(node, ast.Name) else None
        step: tuple[ast.expr, Path] | None
        is_state |= bool(keys)
        if isinstance(binding, ast.arg):
            step = _argument(binding, keys, calls)
            function = syntax.function(binding)
            is_state |= step is not None and _is_start(step[0])
            has_other_callers |= function is not None and len(transformations.calls_to(function)) > 1
        elif isinstance(node, ast.Call) and (result := parts.result_of(node)):
            step = result, keys
            is_shared |= not parts.is_only_use(node)
            calls.append(node)
        elif keys and not is_handed_on(node):
            members = origins.placements(node, keys[:1])
            step, is_shared = (members[0], keys[1:]) if len(members) == 1 else None, False
        else:
            step = _one_step(node, keys, binding)
            is_shared |= isinstance(node, ast.Name) and not keys and not parts.is_only_use(node)
        if step is None:
            break
        node, keys = step
    return None if keys or is_handed_on(node) else Source(node, not (is_shared or has_other_callers), is_state)


def _is_start(node: ast.expr) -> bool:
    above = syntax.parent(node)
    call = syntax.parent(above) if isinstance(above, ast.keyword) else above
    applied = wrappers.transformation(call) if call else None
    return applied is not None and applied.kind in LOOPS


def _argument(parameter: ast.arg, keys: Path, calls: Sequence[ast.Call]) -> tuple[ast.expr, Path] | None:
    function = syntax.function(parameter)
    for call in reversed(calls):
        applied = wrappers.transformation(call)
        targets = map(callees.callee, applied.targets if applied else [call.func])
        if any(reached and reached.function is function for reached in targets):
            passed = routes.route(call, function).passed.get(parameter.arg)
            is_sliced = (
                applied is not None
                and applied.kind in ("scan", "map")
                and passed is not syntax.argument(call, 1, "init")
            )
            return (passed, keys) if passed and not is_sliced else None
    return None


def _one_step(node: ast.expr, keys: Path, binding: ast.AST | None) -> tuple[ast.expr, Path] | None:
    match node:
        case ast.Subscript(value=holder, slice=ast.Constant(value=int() | str() as key)):
            return holder, (key, *keys)
        case ast.Attribute(value=holder, attr=key) if ast.unparse(holder) != "self" and not names.qualified(holder):
            return holder, (key, *keys)
    if isinstance(value := names.follow(node), ast.expr):
        return value, keys
    match syntax.statement(binding) if isinstance(binding, ast.Name) else None:
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=whole) if binding in targets:
            return whole, (targets.index(binding), *keys)
    return None
