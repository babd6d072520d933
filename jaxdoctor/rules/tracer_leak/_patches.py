"""The patches of the tracer-leak rules: lazy builders, likeliest first."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from jaxdoctor.evidence.state import ForeignMutation, Leak, LostUpdate, Origin
from jaxdoctor.report import Oracle, Patch
from jaxdoctor.rewrite import basic, caches, callbacks, keras_state, linen_lifting, nnx_transforms, numpyro_state
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.seed_generator import own_generator
from jaxdoctor.rewrite.threading import State, pass_in, thread_state, uses
from jaxdoctor.rules.tracer_leak._locating import cache_decorator
from jaxdoctor.source import keras_layers, names, stores, syntax, transformations
from jaxdoctor.source.program import Program

Builders = list[Callable[[], Patch]]
Write = tuple[syntax.Function, State]
_COUNTS_TRACES = re.compile("trac(e|ing)|compil", re.IGNORECASE)
_EVERY_EXAMPLE = "Under `vmap` it now holds the values of all examples, stacked."


def for_store(written: Sequence[ast.expr], origin: Origin, program: Program) -> Builders:
    """`written` are the places stored to under one trace: assignments' targets, or calls such as `xs.append(v)`."""
    traced = program.function(origin.function)
    return [
        partial(numpyro_state.copy_inner_dicts, written),
        partial(keras_state.assign_to_weights, written),
        partial(_thread_stores, written, traced, locally=True),
        partial(_thread_stores, written, traced, locally=False),
        partial(_call_outside, written[0]),
        partial(callbacks.store_by_callback, written),
    ]


def for_cache(at: ast.AST, origin: Origin, program: Program) -> Builders:
    """`at` is a cached function, or the store of a value that is built on first use."""
    evaluate = partial(caches.evaluate_at_once, at)
    if isinstance(at, ast.FunctionDef) and (decorator := cache_decorator(at)):
        return [evaluate, partial(caches.drop_decorator, decorator)]
    if not isinstance(at, ast.expr):
        return []
    if keras_layers.is_generator(names.assigned_value(at)):
        return [partial(_own_generator, at)]
    return [evaluate, partial(caches.drop_store, at)]


def for_lost_update(fact: LostUpdate, store: ast.expr | None, program: Program) -> Builders:
    function = program.function(fact.origin.function)
    if function is None:
        return []
    if fact.nnx_variable:
        return [partial(nnx_transforms.pass_modules, [(function, fact.holder.steps[0].key)])]
    # Only jit loses the update through compiling. A gradient loses it in the uncompiled original too.
    oracle: Oracle = "uncompiled" if fact.origin.transformation.endswith("jit") else "none"
    holder = [State(str(fact.holder))]
    return [partial(_return_stores, store, oracle), partial(_return_copy, function, holder, oracle)]


def for_foreign_mutation(fact: ForeignMutation, program: Program) -> Builders:
    frames = [node for node in map(program.node, fact.stack) if node]
    if fact.library == "nnx":
        return [partial(_pass_modules, frames)]
    moves = (linen_lifting.call_while_initializing, linen_lifting.lift)
    return [partial(lambda move: move(_innermost_traced(frames)), move) for move in moves]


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


def for_numpyro_module(arrays: Sequence[ast.expr], program: Program) -> Builders:
    return [partial(numpyro_state.arrays_as_tuples, arrays)]


def _thread_stores(written: Sequence[ast.expr], traced: syntax.Function | None, *, locally: bool) -> Patch:
    writes = [(function, State.written_by(node)) for node in written if (function := syntax.function(node))]
    threaded = thread_state(_with_companions(writes, traced), locally=locally)
    how = "return {} from the traced code" if locally else "put {} in place on entry, return it on exit"
    title = f"{how.format(_listed(threaded.states))}, and store it outside"
    if threaded.is_guess:
        patch = basic.patch(title, threaded.draft.edits(), note=_EVERY_EXAMPLE)
    else:
        patch = basic.patch(title, threaded.draft.edits(), oracle="uncompiled")
    return replace(patch, is_spare=not locally)


def _with_companions(writes: list[Write], traced: syntax.Function | None) -> list[Write]:
    """Adds the plain counters of the same code, and what is computed from any state. Those hold no tracer yet."""
    tops = [*(function for function, _ in writes), *filter(None, [traced])]
    functions = dict.fromkeys(each for top in tops for each in uses.below(top) if syntax.name(each) != "__init__")
    others = [store for function in functions for store in stores.in_function(function) if _is_shared(store)]
    for store in sorted(others, key=lambda store: not store.reads_itself):
        is_counter = store.reads_itself and not _COUNTS_TRACES.search(syntax.text(store.place))
        if is_counter or any(state.mentions(syntax.statement(store.node)) for _, state in writes):
            with suppress(Decline):
                writes.append((store.function, State.written_by(store.node)))
    return list(dict.fromkeys(writes))


def _is_shared(store: stores.Store) -> bool:
    """The store reaches a global, a closure or the instance, and no argument, which is the function's own copy."""
    root = store.keys[0] or ""
    scope = names.scope_of(root, store.node)
    is_instance = scope is not None and syntax.owner(scope) and syntax.positional_parameters(scope)[:1] == [root]
    return scope is not store.function or bool(is_instance)


def _listed(states: Sequence[State]) -> str:
    return f"`{states[0].place}`" if len(states) == 1 and not states[0].label else "the state"


def _return_stores(store: ast.expr | None, oracle: Oracle) -> Patch:
    """Everything that the function changes on the same object."""
    function = syntax.function(store) if store else None
    if store is None or function is None:
        raise Decline("the store was not found")
    root = State.written_by(store).root
    states = [State.written_by(each.node) for each in stores.in_function(function) if each.keys[0] == root]
    return _return_copy(function, states, oracle)


def _return_copy(function: syntax.Function, states: Sequence[State], oracle: Oracle) -> Patch:
    threaded = thread_state((function, replace(state, is_copied=True)) for state in states)
    title = f"return {_listed(threaded.states)}, and store it in the caller's object"
    return basic.patch(title, threaded.draft.edits(), oracle=oracle)


def _call_outside(store: ast.expr) -> Patch:
    """For a helper such as `next_key()`, whose result depends on nothing that is traced."""
    helper = syntax.function(store)
    calls = [call for use in uses.uses(helper) for call in use.calls() if not use.is_traced] if helper else []
    compiled = [call for call in calls if uses.is_compiled(syntax.function(call))]
    if not compiled:
        raise Decline("no compiled code calls the helper")
    title = f"call `{syntax.brief(compiled[0])}` outside the compiled code, and pass its result in"
    return basic.patch(title, pass_in(compiled, each_run=True), oracle="uncompiled")


def _own_generator(store: ast.expr) -> Patch:
    if not (draws := keras_state.draws_from(store)):
        raise Decline("no draw from the generator was found")
    return own_generator(draws)


def _pass_modules(frames: Sequence[ast.AST]) -> Patch:
    use = _innermost_traced(frames)
    modules = nnx_transforms.closed_over(frames, use.function)
    if probes := transformations.applied_to(use.function, "eval_shape"):
        return nnx_transforms.pass_to_shape_probe(probes[0], use.function, [place for _, place in modules])
    return nnx_transforms.pass_modules(modules)


def _innermost_traced(frames: Sequence[ast.AST]) -> uses.Use:
    use = next(filter(None, map(_traced_use, reversed(frames))), None)
    if use is None:
        raise Decline("no transformation was found")
    return use


def _traced_use(frame: ast.AST) -> uses.Use | None:
    function = syntax.function(frame)
    return next((use for use in uses.uses(function) if use.is_traced), None) if function else None
