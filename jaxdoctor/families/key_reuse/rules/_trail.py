"""Follows a key from where it is used out through the calls that passed it down."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass
from typing import NamedTuple

from jaxdoctor.families.key_reuse.facts import KeyUse
from jaxdoctor.source import names, routes, syntax, transformations, wrappers
from jaxdoctor.source.program import Program

KEY_LIKE = re.compile(r"key|rng|^k\d*$", re.IGNORECASE)
_COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")
_MOST_STEPS = 12


@dataclass(frozen=True)
class Hop:
    call: ast.Call
    key: ast.expr | None  # where this call does not pass it, as it is spelled further in; None if it is lost

    @property
    def passes_key(self) -> bool:
        return self.key is not None and self.call in syntax.ancestors(self.key)


class Used(NamedTuple):
    use: KeyUse
    hops: list[Hop]


def parting(first: Used, second: Used) -> int | None:
    """The index of the first hop at which two uses go through different calls."""
    pairs = enumerate(zip(first.hops, second.hops, strict=False))
    return next((level for level, (one, other) in pairs if one.call is not other.call), None)


def is_in_library(hop: Hop) -> bool:
    """The last hop hands the key to code whose use of it cannot be told, unlike a layer's or a distribution's."""
    return not (names.maker(hop.call) or "equinox").startswith(("jax.", "equinox", "numpyro."))


def trail(use: KeyUse, program: Program) -> list[Hop]:
    """A hop for each call on the stack, outermost first. Empty if the text is gone."""
    deeper = [site.function for site in use.stack[1:]]
    sites = [site for site, inner in zip(use.stack, [*deeper, ""], strict=True) if not inner.endswith(_COMPREHENSIONS)]
    hops: list[Hop] = []
    for node in map(program.node, reversed(sites)):
        if hops and (iterated := _generator_call(node, hops[-1].call)):
            node = iterated
        if not isinstance(node, ast.Call):
            break
        hops.append(Hop(node, _one_call_out(hops[-1], node) if hops else _used_key(use, node, program)))
    return hops[::-1]


def random_function(node: ast.AST | None) -> str | None:
    """The name of the function of `jax.random` that a node calls."""
    module, _, name = names.maker(node).rpartition(".")
    return name if module == "jax.random" else None


def is_seed(node: ast.AST | None) -> bool:
    return random_function(node) in ("key", "PRNGKey")


def origin(key: ast.expr) -> ast.expr:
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
    function = syntax.function(source := origin(key))
    if function is None or (isinstance(source, ast.Name) and is_local(source)):
        return False
    stores = (node for node in ast.walk(function) if isinstance(getattr(node, "ctx", None), ast.Store))
    return any(syntax.text(node) == syntax.text(source) for node in stores)


def _generator_call(node: ast.AST | None, inner: ast.Call) -> ast.Call | None:
    """A generator runs when a loop asks it, but was given its key by the call in the loop's header."""
    function = syntax.function(inner)
    if node is None or function is None or not any(isinstance(each, ast.Yield) for each in syntax.walk_scope(function)):
        return None
    calls = (each for each in ast.walk(getattr(node, "iter", node)) if isinstance(each, ast.Call))
    return next((each for each in calls if routes.route(each).function is function), None)


def _used_key(use: KeyUse, call: ast.Call, program: Program) -> ast.expr | None:
    if use.action != "call":
        by_name = [] if random_function(call) else _key_like(call)
        return by_name[0] if len(by_name) == 1 else syntax.argument(call, 0, "key")
    if not use.argument:
        return _built_in(program.node(use.draw) if use.draw else None)
    slot = use.argument[0]
    given = syntax.argument(call, *((slot, None) if isinstance(slot, int) else (None, slot)))
    by_name = _key_like(call)  # wrappers and methods move the arguments about
    return by_name[0] if len(by_name) == 1 else given if len(use.argument) == 1 else None


def _built_in(draw: ast.AST | None) -> ast.expr | None:
    """The outside name or fixed seed behind a draw in a compiled function."""
    key = syntax.argument(draw, 0, "key") if isinstance(draw, ast.Call) else None
    for _ in range(_MOST_STEPS):
        if key is None or is_stored_back(key):
            return None
        key = origin(key)
        if isinstance(key, ast.Call):
            return key if is_seed(key) and all(isinstance(each, ast.Constant) for each in key.args) else None
        function = syntax.function(key)
        if function is None or not (isinstance(key, ast.Name) and is_local(key)):
            return key
        calls = transformations.calls_to(function)
        key = _passed_for(key.id, function, calls[0]) if len(calls) == 1 else None
    return None


def _one_call_out(inner: Hop, call: ast.Call) -> ast.expr | None:
    if inner.key is None:
        return None
    source, function = origin(inner.key), syntax.function(inner.call)
    if function and isinstance(source, ast.Name) and names.scope_of(source.id, source) is function:
        return _passed_for(source.id, function, call) if isinstance(names.definition(source), ast.arg) else inner.key
    return inner.key


def _passed_for(parameter: str, function: syntax.Function, call: ast.Call) -> ast.expr | None:
    route = routes.route(call)
    if route.function is function and not wrappers.transformation(call):
        return route.passed.get(parameter)
    by_name = _key_like(call)
    return by_name[0] if len(by_name) == 1 else None


def _key_like(call: ast.Call) -> list[ast.expr]:
    given = [*call.args, *(keyword.value for keyword in call.keywords)]
    flat = [each for argument in given for each in (argument.values if isinstance(argument, ast.Dict) else [argument])]
    return [each for each in flat if not isinstance(each, ast.Lambda) and KEY_LIKE.search(_last_name(each))]


def _last_name(node: ast.expr) -> str:
    match node:
        case ast.Subscript(value=inner) | ast.Call(func=inner, args=[ast.Constant()]):
            return _last_name(inner)
    return syntax.identifier(node)
