"""Finds the calls that advanced a host generator, in the code that a trace ran."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

from jaxdoctor.families.frozen_random.facts import NUMPY, STDLIB, HostGeneratorUse
from jaxdoctor.families.frozen_random.rules import _initialization
from jaxdoctor.rewrite.threading import uses
from jaxdoctor.source import callees, classes, dataflow, keras_layers, names, routes, syntax, transformations
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import innermost

_NOT_DRAWS = ("seed", "get_state", "getstate", "set_state", "setstate", "default_rng", "spawn")
_MODEL_METHODS = ("apply", "apply_fn", "call", "stateless_call")
_LIBRARIES = ("flax.", "equinox.", "keras.", "haiku.")


@dataclass(frozen=True)
class HostDraw:
    call: ast.Call
    style: Literal["numpy", "stdlib", "scipy"]
    method: str  # the function, or the SciPy distribution
    generator: str  # as HostGeneratorUse names it; empty for an object that is passed in
    receiver: ast.expr | None  # the object, unless it is a module's global generator


def draw(node: ast.AST) -> HostDraw | None:
    """The call as a draw, if it could be one. Only evidence can tell that its receiver is a generator."""
    if not isinstance(node, ast.Call):
        return None
    module, _, method = names.maker(node).rpartition(".")
    if module in (NUMPY, STDLIB):
        return HostDraw(node, "numpy" if module == NUMPY else "stdlib", method, module, None)
    if not isinstance(node.func, ast.Attribute):
        return None
    if node.func.attr == "rvs":
        state = syntax.argument(node, None, "random_state")
        return HostDraw(
            node, "scipy", module.removeprefix("scipy.stats."), syntax.last_key(state) if state else NUMPY, state
        )
    made = names.resolve(node.func.value)
    if module and not isinstance(made, ast.Call):  # a library's function, and no object from a module of the user's
        return None
    is_stdlib = names.maker(made) == "random.Random"
    generator = syntax.last_key(node.func.value)
    return HostDraw(node, "stdlib" if is_stdlib else "numpy", node.func.attr, generator, node.func.value)


def draws_behind(use: HostGeneratorUse, program: Program) -> list[HostDraw]:
    entry, start = program.function(use.trace.function), innermost(program, use.trace.stack)
    if entry and _initialization.is_setup(entry):
        return []
    entries = [entry, *_called_by_libraries(program, entry)] if entry else []
    if isinstance(start, ast.Call):
        entries += _handed_to_library(start if names.maker(start) else start.func)
    found = _matching(use, transformations.reachable(*entries, *_seen_running(use, program), skip=_is_set_aside))
    return [drawn for drawn in _unless_seeded(found) if not _initialization.is_meant_once(drawn.call)]


def _seen_running(use: HostGeneratorUse, program: Program) -> Iterator[syntax.Function]:
    """The functions that made the trace's operations, however they were reached. Initializers are left out."""
    nodes = {site: program.node(site) for site in {site for stack in use.ran for site in stack}}
    is_initializer = cache(_is_initializer)
    for stack in use.ran:
        for node in map(nodes.get, stack):
            function = syntax.function(node) if node else None
            if node is None or function is None or is_initializer(function):
                break
            yield function
            if _initialization.is_meant_once(node) or (
                isinstance(node, ast.Call) and _initialization.declares_parameter(node)
            ):
                break


def _is_initializer(function: syntax.Function) -> bool:
    mentions = uses.references(function)
    return _initialization.is_setup(function) or (
        bool(mentions) and all(_is_set_aside(node, function) for node in mentions)
    )


def draws_from_new(made: ast.AST, function: syntax.Function) -> list[HostDraw]:
    """For a call that asked the system for entropy."""
    if not isinstance(made, ast.Call):
        return []
    if names.maker(made).startswith("secrets."):
        return [HostDraw(made, "stdlib", "", "", None)]
    # `RandomState(0)` asks too, before it takes its seed.
    seed = syntax.argument(made, 0, "seed")
    if names.maker(made).endswith(".RandomState") and seed and getattr(names.resolve(seed), "value", seed) is not None:
        return []
    found = filter(None, map(draw, syntax.walk_scope(function)))
    return _unless_seeded([drawn for drawn in found if drawn.receiver and names.resolve(drawn.receiver) is made])


def _unless_seeded(calls: list[HostDraw]) -> list[HostDraw]:
    """A generator that the traced code seeds itself gives a deliberate constant."""
    if any(drawn.method in ("seed", "set_state", "setstate") for drawn in calls):
        return []
    return [drawn for drawn in calls if drawn.method not in _NOT_DRAWS and drawn.method.islower()]


def _matching(use: HostGeneratorUse, functions: list[syntax.Function]) -> list[HostDraw]:
    draws = list(filter(None, (draw(node) for function in functions for node in syntax.walk_scope(function))))
    return [drawn for drawn in draws if use.generator in _aliases(drawn)]


def _aliases(found: HostDraw) -> Iterator[str]:
    """The names that the generator goes by, back through local variables and parameters."""
    source = names.definition(found.receiver) if isinstance(found.receiver, ast.Name) else None
    if isinstance(source, ast.Name) and syntax.function(source):
        value = names.assigned_value(source)
        is_made_here = isinstance(value, ast.Call) and syntax.function(source) is syntax.function(found.call)
        yield from () if is_made_here else (found.generator, syntax.last_key(value))
        return
    yield found.generator
    if isinstance(source, ast.arg):
        yield from map(syntax.last_key, routes.passed_for(source))


def _is_set_aside(reference: ast.AST, function: syntax.Function) -> bool:
    """Host callbacks run at every step, and initializers run once."""
    if _initialization.is_setup(function):
        return True
    above = syntax.parent(reference)
    if syntax.call_of(reference):
        return _initialization.is_meant_once(reference) and syntax.function(reference) is not None
    calls = (above for above in syntax.ancestors(reference) if isinstance(above, ast.Call))
    is_initializer = isinstance(above, ast.keyword) and (above.arg or "").endswith(("_init", "initializer"))
    return is_initializer or any(
        "callback" in names.maker(call) or _initialization.declares_parameter(call) for call in calls
    )


def _called_by_libraries(program: Program, entry: syntax.Function) -> Iterator[syntax.Function]:
    """Layers and losses, which Keras and Flax call without the user's text showing it."""
    functions = transformations.reachable(entry, skip=_is_set_aside)
    runs_model = any(_may_run_model(node) for function in functions for node in syntax.walk_scope(function))
    if not (runs_model or _is_library_method(entry) or keras_layers.lambda_layers(entry)):
        return
    for node in program.nodes(ast.AST):
        if isinstance(node, syntax.Function) and _is_library_method(node):
            yield node
        elif isinstance(node, ast.Call):
            is_lambda = keras_layers.keras_name(node.func) == "layers.Lambda"
            given = syntax.argument(node, 0, "function") if is_lambda else syntax.argument(node, None, "loss")
            if given and (callee := callees.callee(given)):
                yield callee.function


def _may_run_model(node: ast.AST) -> bool:
    """It calls an object, or one of the methods by which Flax and Keras run a model."""
    if not isinstance(node, ast.Call) or callees.callee(node.func) or names.maker(node) or dataflow.builtin(node):
        return False
    is_method = isinstance(node.func, ast.Attribute) and names.class_of(node.func.value) is None
    return not is_method or dataflow.called(node) in _MODEL_METHODS


def _handed_to_library(expression: ast.expr, depth: int = 5) -> Iterator[syntax.Function]:
    """The functions that a library's object was made with: `model` and `guide` for the `run` of `SVI(model, guide)`."""
    if reached := callees.callee(expression):
        if not _is_set_aside(expression, reached.function):
            yield reached.function
        return
    match names.resolve(expression):
        case ast.Attribute(owner) if depth:
            yield from _handed_to_library(owner, depth - 1)
        case ast.Call(made, given, keywords) if depth and names.qualified(made):
            for argument in (*given, *(keyword.value for keyword in keywords)):
                yield from _handed_to_library(argument, depth - 1)


def _is_library_method(function: syntax.Function) -> bool:
    cls = syntax.owner(function)
    bases = classes.library_bases(cls) if cls else []
    is_entry = syntax.name(function) in ("__call__", "call", "compute_loss", "train_step")
    return is_entry and any(base.startswith(_LIBRARIES) for base in bases)
