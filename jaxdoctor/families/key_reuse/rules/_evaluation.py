"""Tells an evaluation, which holds its key fixed so that its results can be compared, from training."""

from __future__ import annotations

import ast

from jaxdoctor.source import adapters, callees, loops, syntax, transformations, wrappers
from jaxdoctor.source.loops import PythonLoop


def trains(call: ast.Call) -> bool:
    """The call takes a gradient, itself or in a function that it reaches."""
    inside = (wrappers.transformation(node) for function in _reached(call) for node in ast.walk(function))
    applied = (*transformations.layers(call.func), *filter(None, inside))
    return any(transformation.row.is_reverse for transformation in applied)


def evaluates_loss(call: ast.Call) -> bool:
    """It takes no gradient, and runs a function that is differentiated elsewhere."""
    gradients = (applied for applied in transformations.all_in_program(call) if applied.row.is_reverse)
    reached = filter(None, (callees.callee(applied.targets[0]) for applied in gradients))
    losses = {loss for callee in reached for loss in (callee.function, adapters.worker(callee.function).function)}
    is_in_loss = syntax.function(call) in transformations.reachable(*losses)
    return bool(losses.intersection(_reached(call))) and not is_in_loss and not trains(call)


def is_beside_training(call: ast.Call) -> bool:
    """A loop around the call also trains, and the call's result does not reach the training."""
    around = list(loops.around(call))
    if not around:
        return False
    calls = [node for node in ast.walk(around[-1].node) if isinstance(node, ast.Call)]
    steps = list(filter(trains, calls))
    return bool(steps) and not _feeds(call, steps, calls, around[-1])


def _feeds(call: ast.Call, steps: list[ast.Call], calls: list[ast.Call], loop: PythonLoop) -> bool:
    """Through variables, or through a method of an object that the steps read, such as a replay buffer."""
    read = loop.inputs(*steps)
    methods = (
        other for other in calls if isinstance(syntax.parent(other), ast.Expr) and "." in syntax.text(other.func)
    )
    takers = [*steps, *(method for method in methods if syntax.names_in(method.func) & read)]
    is_argument = any(call in ast.walk(taker) for taker in takers)
    return is_argument or bool(loops.assigned_by(syntax.statement(call)) & loop.inputs(*takers))


def _reached(call: ast.Call) -> list[syntax.Function]:
    callee = callees.callee(call.func)
    return transformations.reachable(callee.function) if callee else []
