"""The patches that move a store out of the traced code."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from jaxdoctor.report import Oracle, Patch
from jaxdoctor.rewrite import basic
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.threading import State, Threaded, entries, pass_in, thread_state, uses
from jaxdoctor.source import dataflow, names, stores, syntax
from jaxdoctor.toolkit.naming import Role, suggests

Write = tuple[syntax.Function, State]
_EVERY_EXAMPLE = "It now holds the values of all examples or devices, stacked."


def thread_stores(written: Sequence[ast.expr], traced: syntax.Function | None, *, locally: bool) -> Patch:
    writes = [(function, State.written_by(node)) for node in written if (function := syntax.function(node))]
    if not all(entries.can_be_returned(value) for node in written for value in entries.stored_by(node)):
        raise Decline("no transformation can return what is stored")
    writes = _with_companions(writes, traced)
    threaded = thread_state(writes, locally=locally)
    with suppress(Decline):  # the stale read is then the next finding
        if reads := _other_compiled_reads(threaded, writes):
            threaded.draft.apply(pass_in(reads))
    how = "return {} from the traced code" if locally else "put {} in place on entry, return it on exit"
    title = f"{how.format(_listed(threaded.states))}, and store it outside"
    if threaded.is_guess:
        patch = basic.patch(title, threaded.draft.edits(), note=_EVERY_EXAMPLE)
    else:
        patch = basic.patch(title, threaded.draft.edits(), oracle="uncompiled")
    return replace(patch, is_spare=not locally)


def _other_compiled_reads(threaded: Threaded, writes: Sequence[Write]) -> list[ast.expr]:
    """Now that the state advances, a compiled `predict` beside the `update` would keep the value that it first saw."""
    draft = threaded.draft
    served = {read for mark in threaded.functions for read in uses.below(draft.function_at(mark))}
    found = []
    for writer, state in writes:
        cls = syntax.owner(writer)
        for function in () if state.is_log or state.writing else draft.nodes(ast.FunctionDef, containing=state.place):
            own = [node for node in state.mentions(function) if state.is_at(node) and syntax.function(node) is function]
            if own and function not in served and all(syntax.is_load(node) for node in own):
                is_global = names.scope_of(state.root, own[0]) is None
                is_alike = cls is not None and getattr(syntax.owner(function), "name", None) == cls.name
                found += own if (is_global or is_alike) and uses.is_compiled(function) else []
    return list(dict.fromkeys(found))


def _with_companions(writes: list[Write], traced: syntax.Function | None) -> list[Write]:
    """Adds the plain counters of the same code, and what is computed from any state. Those hold no tracer yet."""
    tops = [*(function for function, _ in writes), *filter(None, [traced])]
    functions = dict.fromkeys(read for top in tops for read in uses.below(top) if syntax.name(read) != "__init__")
    run = (reached for reached in functions if not any(_stands_in_for(reached, function) for function in tops))
    others = [store for function in run for store in stores.in_function(function) if _is_shared(store)]
    for store in sorted(others, key=lambda store: not store.reads_itself):
        is_counter = store.reads_itself and not suggests(Role.TRACE_COUNTER, syntax.text(store.place))
        if is_counter or any(state.mentions(syntax.statement(store.node)) for _, state in writes):
            with suppress(Decline):
                writes.append((store.function, State.written_by(store.node)))
    return list(dict.fromkeys(writes))


def _stands_in_for(method: syntax.Function, other: syntax.Function) -> bool:
    """Two subclasses override one method, so an object runs only one of them."""
    cls, other_cls = syntax.owner(method), syntax.owner(other)
    if cls is None or other_cls is None or syntax.name(method) != syntax.name(other):
        return False
    line, other_line = set(names.lineage(cls)), set(names.lineage(other_cls))
    return bool(line & other_line) and cls not in other_line and other_cls not in line


def _is_shared(store: stores.Store) -> bool:
    """The store reaches a global, a closure or the instance, and no argument, which is the function's own copy."""
    is_outer = names.scope_of(store.keys[0] or "", store.node) is not store.function
    return is_outer or names.is_self(syntax.root(store.place))


def _listed(states: Sequence[State]) -> str:
    return f"`{states[0].place}`" if len(states) == 1 and not states[0].label else "the state"


def return_stores(store: ast.expr | None, oracle: Oracle) -> Patch:
    """Everything that the function changes on the same object."""
    function = syntax.function(store) if store else None
    if store is None or function is None:
        raise Decline("the store was not found")
    root = State.written_by(store).root
    states = [
        State.written_by(candidate.node) for candidate in stores.in_function(function) if candidate.keys[0] == root
    ]
    return return_copy(function, states, oracle)


def return_copy(function: syntax.Function, states: Sequence[State], oracle: Oracle) -> Patch:
    threaded = thread_state((function, replace(state, is_copied=True)) for state in states)
    title = f"return {_listed(threaded.states)}, and store it in the caller's object"
    return basic.patch(title, threaded.draft.edits(), oracle=oracle)


def call_outside(store: ast.expr) -> Patch:
    """For a helper such as `next_key()`, whose result depends on nothing that is traced."""
    helper = syntax.function(store)
    calls = [call for use in uses.uses(helper) for call in use.calls() if not use.is_traced] if helper else []
    return move_outside([call for call in calls if uses.is_compiled(syntax.function(call))])


def move_outside(calls: Sequence[ast.Call]) -> Patch:
    if not calls or any(isinstance(syntax.parent(call), ast.Expr) for call in calls):
        raise Decline("no compiled code uses the helper's result")
    title = f"call `{syntax.brief(calls[0])}` outside the compiled code, and pass its result in"
    patch = basic.patch(title, pass_in(calls, each_run=True), oracle="uncompiled")
    # A call on traced values would no longer be compiled.
    given = (
        node for call in calls for argument in (*call.args, *call.keywords) for node in dataflow.value_nodes(argument)
    )
    return replace(patch, is_spare=any(isinstance(node, ast.Name) and names.scope_of(node.id, node) for node in given))
