"""Reads an error about static arguments, with the values of the calls that led to it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from jaxdoctor.compat import jax_frames, messages
from jaxdoctor.compat.private import Private
from jaxdoctor.families.static_arg.facts import Complaint, OpenCall, Refusal, Value
from jaxdoctor.families.static_arg.observers.outlines import Outliner
from jaxdoctor.runtime import frames, objects, values
from jaxdoctor.runtime.crash import Call, Crash
from jaxdoctor.runtime.observer import Observer, ObserverContext
from jaxdoctor.source import routes, syntax
from jaxdoctor.source.program import Program

_RAISED_IN: dict[Private, Complaint] = {
    jax_frames.RESOLVE_STATICS: "declaration",
    jax_frames.CHECKPOINT_STATICS: "position",
    jax_frames.CHECK_NONDIFF: "nondiff",
    **dict.fromkeys(jax_frames.LOWER_CONSTANT, "captured"),
}
_SAID: dict[str, Complaint] = {
    messages.UNHASHABLE_STATIC: "unhashable",
    messages.UNCOMPARABLE_METADATA: "metadata",
    messages.STATIC_BY_KEYWORD: "position",
    **dict.fromkeys(messages.UNTRACEABLE, "untraceable"),
    messages.TRACER_ATTRIBUTE: "attribute",
}
_CONCRETIZATIONS = {"ConcretizationTypeError", "TracerIntegerConversionError", "TracerArrayConversionError"}
_MOST_CALLS = 24
_MOST_NEARBY = 2000


class StaticArguments(Observer):
    def facts(self, context: ObserverContext) -> Iterator[Refusal]:
        for crash in context.crashes[::-1] if _is_wrapped(context.crashes) else context.crashes:
            if complaint := _complaint(crash):
                yield _refusal(complaint, crash, context.program)
                return


def _is_wrapped(crashes: tuple[Crash, ...]) -> bool:
    """Keras raises an error again from further out, and only the first has all of the frames."""
    return any(len(later.stack) > len(crashes[0].stack) for later in crashes[1:])


def _complaint(crash: Crash) -> Complaint | None:
    raised_in = (complaint for call in crash.tail for check, complaint in _RAISED_IN.items() if call.is_one_of(check))
    said = (complaint for words, complaint in _SAID.items() if words in crash.text)
    if found := next(raised_in, None) or next(said, None):
        return found
    if _unhashable_function(crash) is not None:
        return "callable"
    if "UnexpectedTracerError" in crash.kinds:
        return "leak"
    return "concrete" if crash.kinds & _CONCRETIZATIONS or re.search("Tracer|traced", crash.text) else None


def _refusal(complaint: Complaint, crash: Crash, program: Program) -> Refusal:
    rejected = _rejected(crash) if complaint == "untraceable" else values.MISSING
    users = [index for index, call in enumerate(crash.calls) if call.is_user][-_MOST_CALLS:]
    calls = (_open_call(crash, index, program, Outliner(rejected)) for index in users)
    hashed = messages.UNHASHABLE_STATIC_CLASS.search(crash.text)
    leaf = re.findall(r"unhashable type: '(?:[^']*\.)?(\w+)'", crash.text)
    nearby = _pytrees([crash.calls[index] for index in users]) if complaint in ("metadata", "leak") else ()
    return Refusal(
        complaint,
        crash.stack,
        tuple(filter(None, calls)),
        hashed[1] if hashed else "",
        leaf[0] if leaf else "",
        tuple(nearby),
        Outliner().outline(_unhashable_function(crash)) if complaint == "callable" else None,
    )


def _unhashable_function(crash: Crash) -> object:
    """A function given to JAX whose class has no hash, or whose `__hash__` raised."""
    if "TypeError" not in crash.kinds or not crash.text.startswith("unhashable type"):
        return None
    hashing = [call.locals.get("self") for call in crash.tail if call.name == "__hash__"]
    scopes = (call.locals for call in crash.tail if call.library == "jax")
    held: list[Any] = [scope.get(name) for scope in scopes for name in jax_frames.FUNCTION_VARIABLES]
    given = (part for value in held for part in (value if type(value) in (list, tuple) else [value]) if callable(part))
    return next((part for part in given if type(part).__hash__ is None or id(part) in map(id, hashing)), None)


def _rejected(crash: Crash) -> object:
    scopes = (call.locals for call in reversed(crash.tail))
    held = (scope[name] for scope in scopes for name in jax_frames.REJECTED_VARIABLES if name in scope)
    return next(held, values.MISSING)


def _open_call(crash: Crash, index: int, program: Program, outliner: Outliner) -> OpenCall | None:
    caller = crash.calls[index]
    call = program.node(caller.site)
    if not isinstance(call, ast.Call):
        return None
    scope = values.scope_of(caller.frame)
    called = values.evaluate(call.func, scope)
    function = None if issubclass(type(called), partial) else frames.site_of_function(called)
    route = routes.route(call, program.function(function))
    received = _received(route, crash.calls[index + 1]) if index + 1 < len(crash.calls) else {}
    outlined = {}
    for node in route.arguments:
        value = received[node] if node in received else _evaluate(node, _scope_for(node, call, caller))
        if value is not values.MISSING:
            outlined[syntax.span(node)] = outliner.outline(value)
    return OpenCall(caller.site, outlined, function)


def _received(route: routes.Route, callee: Call) -> dict[ast.expr, Any]:
    """A library's wrapper still holds the arguments that were written as calls or sums."""
    positional, keywords = callee.locals.get("args"), callee.locals.get("kwargs")
    if callee.is_user or type(positional) is not tuple or type(keywords) is not dict:
        return {}
    named = {**{keyword.arg: keyword.value for keyword in route.call.keywords if keyword.arg}, **route.keywords}
    found = {node: keywords[name] for name, node in named.items() if name in keywords}
    # Bound methods and partials leave no frame, and have put their arguments first.
    for written in (route.call.args, *(crossing.positional for crossing in route.crossings[:1])):
        if len(written) == len(positional) and not any(isinstance(node, ast.Starred) for node in written):
            return found | dict(zip(written, positional, strict=True))
    return found


def _scope_for(node: ast.expr, call: ast.Call, caller: Call) -> Mapping[str, Any]:
    """An argument of a `partial` may have been written in a function that has since returned."""
    here, there = syntax.function(call), syntax.function(node)
    if syntax.document(node).path != syntax.document(call).path or there not in (here, None):
        return {}
    return values.scope_of(caller.frame) if there is here else caller.frame.f_globals


def _evaluate(node: ast.expr, scope: Mapping[str, Any]) -> Any:
    """Like `values.evaluate`, and also displays, in which None stands for a member that cannot be known."""

    def member(part: ast.expr) -> Any:
        found = _evaluate(part, scope)
        return None if found is values.MISSING else found

    match node:
        case ast.Tuple(elts=members):
            known = [_evaluate(part, scope) for part in members]
            return values.MISSING if any(part is values.MISSING for part in known) else tuple(known)
        case ast.List(elts=members):
            return [member(part) for part in members]
        case ast.Dict(keys=keys, values=members):
            return {
                key.value: member(part)
                for key, part in zip(keys, members, strict=True)
                if isinstance(key, ast.Constant)
            }
    return values.evaluate(node, scope)


def _pytrees(calls: list[Call]) -> Iterator[Value]:
    """The user's pytree objects in the frames' variables, nearest first."""
    scopes = [*(call.locals for call in reversed(calls)), *(call.frame.f_globals for call in calls[-1:])]
    walk = objects.Walk(
        lambda value: objects.items(value, 8) if type(value) in objects.CONTAINERS else (), _MOST_NEARBY
    )
    for node in walk.breadth_first(objects.hidden(*(value for scope in scopes for value in list(scope.values())))):
        cls = type(node.value)
        if cls not in (*objects.CONTAINERS, type(None)) and values.is_pytree_class(cls):
            yield Outliner().outline(node.value)
