"""The patches of the tracer-leak rules: lazy builders, likeliest first."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial

from jaxdoctor.families.tracer_leak.edits import (
    caches,
    callbacks,
    keras_state,
    linen_lifting,
    nnx_transforms,
    numpyro_state,
)
from jaxdoctor.families.tracer_leak.facts import ForeignMutation, Leak, LostUpdate, OwningTrace
from jaxdoctor.families.tracer_leak.rules import _caches, _threading
from jaxdoctor.report import Oracle, Patch
from jaxdoctor.rewrite import keras_variables
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.seed_generator import own_generator
from jaxdoctor.rewrite.threading import State, uses
from jaxdoctor.source import keras_layers, names, syntax
from jaxdoctor.source.program import Program
from jaxdoctor.transforms import MAPS, kind_of

Builders = list[Callable[[], Patch]]


def for_store(written: Sequence[ast.expr], origin: OwningTrace, program: Program) -> Builders:
    """`written` are the places stored to under one trace: assignments' targets, or calls such as `xs.append(v)`."""
    traced = program.function(origin.function)
    return [
        partial(numpyro_state.copy_inner_dicts, written),
        partial(keras_variables.assign_to_weights, written),
        partial(nnx_transforms.store_as_data, written),
        partial(_threading.thread_stores, written, traced, locally=True),
        partial(_threading.thread_stores, written, traced, locally=False),
        partial(_threading.call_outside, written[0]),
        partial(callbacks.store_by_callback, written, is_mapped=kind_of(origin.transformation) in MAPS),
    ]


def for_cache(at: ast.AST) -> Builders:
    """`at` is a cached function, or the store of a value that is built on first use."""
    evaluate = partial(caches.evaluate_at_once, at)
    if isinstance(at, ast.FunctionDef) and (decorator := _caches.cache_decorator(at)):
        return [evaluate, partial(caches.drop_decorator, decorator)]
    if not isinstance(at, ast.expr):
        return []
    if keras_layers.is_generator(names.assigned_value(at)):
        return [partial(_own_generator, at)]
    if _caches.rests_on_arguments(at):  # which may be traced, and then cannot be evaluated at once
        return [partial(_threading.thread_stores, [at], None, locally=True), partial(caches.drop_store, at), evaluate]
    return [evaluate, partial(caches.drop_store, at)]


def for_lost_update(fact: LostUpdate, store: ast.expr | None, program: Program) -> Builders:
    function = program.function(fact.origin.function)
    if function is None:
        return []
    if fact.nnx_variable:
        return [partial(nnx_transforms.pass_modules, [(function, fact.holder.steps[0].key)])]
    # Only jit loses the update through compiling. A gradient loses it in the uncompiled original too.
    oracle: Oracle = "uncompiled" if kind_of(fact.origin.transformation) == "jit" else "none"
    holder = [State(str(fact.holder))]
    return [partial(_threading.return_stores, store, oracle), partial(_threading.return_copy, function, holder, oracle)]


def for_foreign_mutation(fact: ForeignMutation, program: Program) -> Builders:
    frames = [node for node in map(program.node, fact.stack) if node]
    if fact.library == "nnx":
        return [partial(_pass_modules, frames, fact)]
    moves = (linen_lifting.call_while_initializing, linen_lifting.lift)
    for_function = (partial(lambda move: move(_innermost_traced(frames)), move) for move in moves)
    return [*(partial(linen_lifting.call_as_function, frame) for frame in frames[-1:]), *for_function]


def for_library_state(leak: Leak, at: ast.AST, program: Program) -> Builders:
    """`at` is the user's call under which the library changed state of its own."""
    if leak.library == "numpyro":
        traced = program.function(leak.origin.function) or syntax.function(at)
        moves = (numpyro_state.own_control_flow, numpyro_state.seed_inside)
        return [partial(move, traced) for move in moves] if traced else []
    if leak.library not in (None, "keras"):
        return []
    for_keras = (keras_state.draw_beforehand, keras_state.call_statelessly, keras_state.thread_variables)
    return [partial(move, at) for move in for_keras]


def _own_generator(store: ast.expr) -> Patch:
    if not (draws := keras_state.draws_from(store)):
        raise Decline("no draw from the generator was found")
    return own_generator(draws)


def _pass_modules(frames: Sequence[ast.AST], fact: ForeignMutation) -> Patch:
    use = _innermost_traced(frames)
    modules = nnx_transforms.closed_over(frames, use.function, fact.modules)
    if fact.is_mapped_statistic:
        return nnx_transforms.pool_statistics(use.function, modules)
    return nnx_transforms.pass_modules(modules)


def _innermost_traced(frames: Sequence[ast.AST]) -> uses.Use:
    use = next(filter(None, map(_traced_use, reversed(frames))), None)
    if use is None:
        raise Decline("no transformation was found")
    return use


def _traced_use(frame: ast.AST) -> uses.Use | None:
    function = syntax.function(frame)
    return next((use for use in uses.uses(function) if use.is_traced), None) if function else None
