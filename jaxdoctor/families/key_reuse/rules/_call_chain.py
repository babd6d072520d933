"""Follows a key from where it is used out through the calls that passed it down."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from typing import NamedTuple

from jaxdoctor.families.key_reuse.facts import KeyUse
from jaxdoctor.source import names, routes, syntax, transformations, wrappers
from jaxdoctor.source.prng import is_seed, only_key, random_function
from jaxdoctor.source.program import Program

_COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")
_MOST_STEPS = 12


@dataclass(frozen=True)
class KeyCall:
    """One link of the chain: a call on the stack, and the key as that call has it."""

    call: ast.Call
    key: ast.expr | None  # where this call does not pass it, as it is spelled further in; None if it is lost

    @property
    def passes_key(self) -> bool:
        return self.key is not None and self.call in syntax.ancestors(self.key)


class UseChain(NamedTuple):
    use: KeyUse
    chain: list[KeyCall]


def first_difference(first: UseChain, second: UseChain) -> int | None:
    """The index of the first link at which two uses go through different calls."""
    pairs = enumerate(zip(first.chain, second.chain, strict=False))
    return next((level for level, (one, other) in pairs if one.call is not other.call), None)


def is_in_library(link: KeyCall) -> bool:
    """The last link hands the key to code whose use of it cannot be told, unlike a layer's or a distribution's."""
    return not (names.maker(link.call) or "equinox").startswith(("jax.", "equinox", "numpyro."))


def call_chain(use: KeyUse, program: Program) -> list[KeyCall]:
    """A link for each call on the stack, outermost first. Empty if the text is gone."""
    deeper = [site.function for site in use.stack[1:]]
    sites = [site for site, inner in zip(use.stack, [*deeper, ""], strict=True) if not inner.endswith(_COMPREHENSIONS)]
    chain: list[KeyCall] = []
    for node in map(program.node, reversed(sites)):
        if chain and (iterated := _generator_call(node, chain[-1].call)):
            node = iterated
        if not isinstance(node, ast.Call):
            break
        chain.append(KeyCall(node, _one_call_out(chain[-1], node) if chain else _used_key(use, node, program)))
    return chain[::-1]


def source_key(key: ast.expr) -> ast.expr:
    """What a key is derived from within its own function."""
    for _ in range(_MOST_STEPS):
        earlier: ast.AST | None = None
        if isinstance(key, ast.Subscript):
            earlier = key.value
        elif isinstance(key, ast.Call) and random_function(key) in ("split", "fold_in"):
            earlier = syntax.argument(key, 0, "key")
        elif isinstance(key, ast.Name) and is_local(key) and isinstance(target := names.definition(key), ast.Name):
            earlier = getattr(syntax.statement(target), "value", None)
        if not isinstance(earlier, ast.Name | ast.Attribute | ast.Subscript | ast.Call):
            break
        key = earlier
    return key


def is_local(name: ast.Name) -> bool:
    function = syntax.function(name)
    return function is not None and names.scope_of(name.id, name) is function


def is_stored_back(key: ast.expr) -> bool:
    """The function assigns to the outside place that its key comes from."""
    function = syntax.function(source := source_key(key))
    if function is None or (isinstance(source, ast.Name) and is_local(source)):
        return False
    stores = (node for node in ast.walk(function) if syntax.is_store(node))
    return any(syntax.text(node) == syntax.text(source) for node in stores)


def _generator_call(node: ast.AST | None, inner: ast.Call) -> ast.Call | None:
    """A generator runs when a loop asks it, but was given its key by the call in the loop's header."""
    function = syntax.function(inner)
    if node is None or function is None or not any(isinstance(node, ast.Yield) for node in syntax.walk_scope(function)):
        return None
    calls = (part for part in ast.walk(getattr(node, "iter", node)) if isinstance(part, ast.Call))
    return next((call for call in calls if routes.route(call).function is function), None)


def _used_key(use: KeyUse, call: ast.Call, program: Program) -> ast.expr | None:
    if use.action != "call":
        return (None if random_function(call) else only_key(call)) or syntax.argument(call, 0, "key")
    if not use.argument:
        return _built_in(program.node(use.draw) if use.draw else None)
    slot = use.argument[0]
    given = syntax.argument(call, *((slot, None) if isinstance(slot, int) else (None, slot)))
    return only_key(call) or (given if len(use.argument) == 1 else None)  # wrappers and methods move the arguments


def _built_in(draw: ast.AST | None) -> ast.expr | None:
    """The outside name or fixed seed behind a draw in a compiled function."""
    key = syntax.argument(draw, 0, "key") if isinstance(draw, ast.Call) else None
    for _ in range(_MOST_STEPS):
        if key is None or is_stored_back(key):
            return None
        key = source_key(key)
        if isinstance(key, ast.Call):
            return key if is_seed(key) and all(isinstance(argument, ast.Constant) for argument in key.args) else None
        function = syntax.function(key)
        if function is None or not (isinstance(key, ast.Name) and is_local(key)):
            return key
        calls = transformations.calls_to(function)
        key = _passed_for(key.id, function, calls[0]) if len(calls) == 1 else None
    return None


def _one_call_out(inner: KeyCall, call: ast.Call) -> ast.expr | None:
    if inner.key is None:
        return None
    source, function = source_key(inner.key), syntax.function(inner.call)
    if function and isinstance(source, ast.Name) and names.scope_of(source.id, source) is function:
        return _passed_for(source.id, function, call) if isinstance(names.definition(source), ast.arg) else inner.key
    return inner.key


def _passed_for(parameter: str, function: syntax.Function, call: ast.Call) -> ast.expr | None:
    route = routes.route(call)
    if route.function is function and not wrappers.transformation(call):
        return route.passed.get(parameter)
    return only_key(call)
