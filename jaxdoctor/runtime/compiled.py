"""Finds the compiled functions that a cell uses, so that those it does not trace are not passed as clean."""

from __future__ import annotations

import ast
import re
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from types import CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any

from jaxdoctor import transforms
from jaxdoctor.compat import check, jax_objects, libraries
from jaxdoctor.evidence.compiled import CompiledUse, Identity, identity_of, unseen_note
from jaxdoctor.evidence.core import Site, Trace
from jaxdoctor.runtime import captures, frames, loop_calls, objects, values
from jaxdoctor.runtime.compiled_calls import CompiledCall
from jaxdoctor.runtime.history import history_of
from jaxdoctor.runtime.observer import Observer, ObserverContext, Unobserved
from jaxdoctor.source import syntax
from jaxdoctor.source.document import Document
from jaxdoctor.source.ownership import is_user_class, is_user_module
from jaxdoctor.source.program import Program

_MOST_OBJECTS = 300
_COMPILING = {transforms.TABLE[kind].name for kind in ("jit", "pmap", *transforms.CARRY_LOOPS)}
_KERAS_STEPS = {
    "train_function": ("fit", "train_on_batch"),
    "test_function": ("evaluate", "test_on_batch"),
    "predict_function": ("predict", "predict_on_batch"),
}


def clear(program: Program, uses: Iterable[CompiledUse]) -> None:
    """These functions were examined and showed no fault, so later cells need not mention or probe them."""
    history_of(program).cleared.update(use.identity for use in uses)


class CompiledFunctions(Observer):
    def reset(self) -> None:
        # By id, what `jit` or a loop was given, with the user's function under it if this watch saw that traced.
        self._called: dict[int, tuple[weakref.ref[object], Site | None]] = {}
        self._loops_seen = 0

    def attach(self) -> None:
        loop_calls.on_loop(self.hooks, self.tracing, self._looped)

    def called(self, call: CompiledCall) -> None:
        self._add(call.function, call.traced.function if call.traced else None)

    def facts(self, context: ObserverContext) -> Iterator[object]:
        if not context.watched or not context.finished or context.cell is None or self.thorough:
            return
        history = history_of(context.program)
        history.begin(context.cell)
        reused = list(self._record_traces(context))
        faults = {fault.function: fault for owner in reused if (fault := history.fault_of(owner))}
        yield from faults.values()
        names = {identity_of(site): site.function for owner in reused if (site := history.function_of(owner))}
        uses = {
            identity: CompiledUse(name.rpartition(".")[2], identity, False, True) for identity, name in names.items()
        }
        uses |= {use.identity: use for use in _uses(context.cell, context, history.watched)}
        traced = {use.identity for use in uses.values() if use.traced} | compiled_identities(context.traces)
        settled = history.cleared | traced | set(map(identity_of, faults))
        if faults:  # a library's step, such as that of `fit`, cannot be matched with the function at fault in it
            settled |= {identity for identity in history.watched if not identity[0]}
        unseen = [use for use in uses.values() if use.identity not in settled]
        history.watched |= traced
        history.cleared |= traced - {identity_of(site) for crash in context.crashes for site in crash.stack}
        yield from (use for use in uses.values() if use.traced)
        # Without one of JAX's private names, a function may have been traced here and not seen.
        if unseen and not context.crashes and not any(name.startswith("jax.") for name in check.missing()):
            yield from unseen
            yield Unobserved(unseen_note(unseen))

    def _looped(self, _caller: FrameType, bodies: Iterator[loop_calls.LoopBody]) -> None:
        self._loops_seen += 1
        if self._loops_seen <= _MOST_OBJECTS:
            for body in bodies:
                self._add(body.function, None)

    def _add(self, owner: object, traced: Site | None) -> None:
        known = self._called.get(id(owner))
        if (traced or not known or known[0]() is not owner) and len(self._called) < _MOST_OBJECTS:
            with suppress(TypeError):  # then JAX cannot keep its trace either
                self._called[id(owner)] = weakref.ref(owner), traced

    def _record_traces(self, context: ObserverContext) -> Iterator[object]:
        """Yields what was called without being traced."""
        history = history_of(context.program)
        functions = {identity_of(trace.function): trace.function for trace in context.traces if trace.function}
        for reference, traced in list(self._called.values()):
            if (owner := reference()) is not None:
                code = function.__code__ if (function := values.unwrap(owner)) else None
                if site := traced or (functions.get((code.co_filename, code.co_firstlineno)) if code else None):
                    history.add_trace(owner, site)
                else:
                    yield owner


def compiled_identities(traces: Iterable[Trace]) -> set[Identity]:
    """Of the user's functions that were traced to be compiled."""
    compiled = (trace for trace in traces if _COMPILING & {trace.transformation, *trace.outer})
    return {identity_of(trace.function) for trace in compiled if trace.function}


def _uses(cell: Document, context: ObserverContext, watched: set[Identity]) -> Iterator[CompiledUse]:
    nodes = list(syntax.walk_scope(cell.tree))
    nodes += [inner for node in nodes if isinstance(node, ast.Lambda) for inner in ast.walk(node)]
    words = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    used = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    for name, compiled, code in _reachable(_members(context.namespace, used), words):
        identity = (code.co_filename, code.co_firstlineno) if code else ("", id(compiled))
        yield CompiledUse(name, identity, _was_traced(name, code, context), identity in watched)


def _reachable(roots: list[objects.Member], words: set[str]) -> Iterator[tuple[str, Any, CodeType | None]]:
    """Follows the names that the user's code mentions, and stops at each compiled function that has run."""
    for node in objects.Walk(partial(_inside, words), _MOST_OBJECTS).breadth_first(roots):
        if node.is_repeat:
            continue
        name, function = next(step.key for step in (node, *node.ancestors()) if step.key), _function_in(node.value)
        if not _has_run_compiled(node.value):
            yield from _keras_steps(name, node.value, words)
        elif not function or frames.library_of(function.__code__.co_filename) != "jax":
            yield name, node.value, function.__code__ if function and frames.is_user(function.__code__) else None


def _inside(words: set[str], value: Any) -> list[objects.Member]:
    """Adds to `words` the names that a function of the user's mentions."""
    if type(value) is MethodType:
        return objects.hidden(value.__func__, value.__self__)
    if _has_run_compiled(value):
        return []
    if (function := _function_in(value)) and frames.is_user(function.__code__):
        mentioned, closure = set(captures.names_in(function.__code__)), values.closed_over(function)
        words |= mentioned
        return [*_members(function.__globals__, mentioned), *_members(closure, set(closure))]
    return _attributes(value, words)


def _function_in(value: object) -> FunctionType | None:
    return values.unwrap(value) if callable(value) else None


def _has_run_compiled(value: Any) -> bool:
    kind = type(value)
    if kind.__name__ in jax_objects.COMPILED_CLASSES and kind.__module__.startswith("jax"):
        return jax_objects.cache_size(value) > 0
    if kind is FunctionType:  # newer versions' `pmap` does not tell whether it has run
        return frames.transformation_of(value.__code__) == "jax.pmap"
    if kind.__name__ == libraries.NNX_JIT_CLASS and kind.__module__.startswith("flax."):
        inner = values.attributes(value).get(libraries.NNX_JIT_FUNCTION)
        return inner is None or _has_run_compiled(inner)
    return kind.__name__ == libraries.EQUINOX_JIT_CLASS and kind.__module__.startswith("equinox.")


def _keras_steps(name: str, model: Any, words: set[str]) -> Iterator[tuple[str, Any, None]]:
    own = values.attributes(model) if values.is_instance(model, "keras", "Model") else {}
    if own.get(libraries.KERAS_IS_COMPILED):
        for step, methods in _KERAS_STEPS.items():
            called = (method for method in methods if method in words and own.get(step))
            yield from ((f"{name}.{method}", own[step], None) for method in called)


def _attributes(value: Any, words: set[str]) -> list[objects.Member]:
    if type(value) is ModuleType:
        return _members(vars(value), words) if is_user_module(value) else []
    classes = type.__getattribute__(value, "__mro__") if issubclass(type(value), type) else type(value).__mro__
    if not any(is_user_class(cls) for cls in classes):
        return []
    holders = (value, *filter(is_user_class, classes))
    return [member for holder in holders for member in _members(values.attributes(holder), words | {"__call__"})]


def _members(scope: Mapping[str, Any], names: set[str]) -> list[objects.Member]:
    return [("attribute", name, scope[name]) for name in sorted(names) if name in scope]


def _was_traced(name: str, code: CodeType | None, context: ObserverContext) -> bool:
    if code is not None:
        traced = {(trace.function.filename, trace.function.first_line) for trace in context.traces if trace.function}
        if (code.co_filename, code.co_firstlineno) in traced:
            return True
    # A library's function, or one that wraps the user's, is known by the call that traced it.
    word = re.compile(rf"\b{re.escape(name.rpartition('.')[2])}\b")
    calls = (context.program.node(t.stack[-1]) for t in context.traces if t.stack and t.transformation == "jax.jit")
    return any(call is not None and word.search(syntax.text(getattr(call, "func", call))) for call in calls)
