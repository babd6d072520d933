"""Finds a key that a loop's body takes from its carry and hands on as it came."""

from __future__ import annotations

import ast

from jaxdoctor.families.key_reuse.rules import _patches
from jaxdoctor.families.key_reuse.rules._call_chain import KeyCall
from jaxdoctor.report import Patch
from jaxdoctor.rewrite import basic, calls, containers
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.source import adapters, names, parts, stores, syntax, transformations
from jaxdoctor.source.prng import random_function

KeyPath = tuple[object, ...]  # the binding of a part of the arguments, then the fields that lead down from it


def handed_on(key: ast.expr, loop: str) -> tuple[ast.expr, KeyPath] | None:
    """The part of the returned carry that holds the key, and the fields from there to the key."""
    function, place = syntax.function(key), _place(key)
    if function is None or place is None or _may_be_renewed(function, place):
        return None
    if not transformations.applied_to(adapters.adapter(function)[0], loop):
        return None
    results = [names.resolve(result) for result in syntax.results(function)]
    carries = [getattr(result, "elts", [result])[0] for result in results] if loop == "scan" else results
    return next(filter(None, (_holder(carry, place) for carry in carries)), None)


def returned_in(key: ast.expr) -> tuple[ast.expr, KeyPath] | None:
    """The same for any part of a function's result."""
    function, place = syntax.function(key), _place(key)
    result = syntax.only_result(function) if function else None
    if result is None or place is None:
        return None
    return next(filter(None, (_holder(member, place) for member in getattr(result, "elts", [result]))), None)


def carry_new_key(
    link: KeyCall, holder: ast.expr, fields: KeyPath, title: str = "put a new key into the carry"
) -> Patch:
    key, statement = link.key, syntax.statement(link.call)
    if isinstance(key, ast.Name) and not fields and syntax.text(holder) == key.id:
        return _patches.advance(link)
    if key is None or not link.passes_key or not isinstance(syntax.parent(statement), ast.FunctionDef):
        raise Decline("there is no plain place to split the key")
    spare = _patches.spare_part(link)
    new = spare.id if spare and spare.id != "_" else names.fresh("next_key", statement)
    edits = _patches.keep_half(link, key, new)
    if syntax.statement(holder).lineno < statement.lineno:
        raise Decline("the carry is built before the key is used")
    match holder, fields:
        case _, ():
            edits.append(basic.replace(holder, new))
        case ast.Call(), (str(field),):
            edits.append(calls.change_arguments(holder, keywords={field: new}))
        case ast.Dict(), (str(field),):
            edits += containers.add_entries(holder, {field: new})
        case _:
            raise Decline("the carry is not built here")
    return basic.patch(title, edits, oracle="draws")


def _place(node: ast.AST) -> KeyPath | None:
    match node:
        case ast.Attribute(value=whole, attr=field) | ast.Subscript(value=whole, slice=ast.Constant(value=field)):
            return (*above, field) if (above := _place(whole)) else None
        case ast.Name() if (bound := names.definition(node)) and syntax.function(bound) is syntax.function(node):
            if isinstance(bound, ast.arg):
                return (bound,)
            if value := names.assigned_value(bound):
                return _place(value)
            unpacked = getattr(syntax.statement(bound), "value", None)
            return (bound,) if unpacked and _place(unpacked) else None
    return None


def _may_be_renewed(function: syntax.Function, place: KeyPath) -> bool:
    """The body stores to the key's field, or may make the key distinct by folding the step into it."""
    nodes = (node for reached in transformations.reachable(function) for node in ast.walk(reached))
    stored = {key.strip("'") for store in stores.in_function(function) for key in store.keys[1:] if key}
    return bool(stored & set(map(str, place[1:]))) or any(random_function(node) == "fold_in" for node in nodes)


def _holder(node: ast.AST, place: KeyPath) -> tuple[ast.expr, KeyPath] | None:
    if isinstance(node, ast.expr) and (here := _place(node)):
        return (node, place[len(here) :]) if place[: len(here)] == here else None
    made = names.resolve(node)
    if not isinstance(made, ast.expr) or syntax.function(made) is not syntax.function(node):
        return None
    members = _members(made)
    kept = _holder(old, place) if (old := parts.updated(made)) else None
    if kept and kept[1] and not members.keys() & {None, kept[1][0]}:
        return made, kept[1]
    own = (_holder(member, place) for member in members.values())
    return next((found for found in own if found and not found[1]), None)


def _members(made: ast.expr) -> dict[object, ast.expr]:
    """What a display, a constructor or an update spells out, by field. None stands for a field that is not known."""
    match made:
        case ast.Tuple(elts=members) | ast.List(elts=members):
            return dict(enumerate(members))
        case ast.Dict(keys=keys, values=members):
            return {getattr(key, "value", None): value for key, value in zip(keys, members, strict=True) if key}
        case ast.Call() if parts.updated(made):
            return {keyword.arg: keyword.value for keyword in made.keywords}
        case ast.Call(func=maker) if isinstance(names.resolve(maker), ast.ClassDef) or syntax.text(maker) == "dict":
            return {**dict(enumerate(made.args)), **{keyword.arg: keyword.value for keyword in made.keywords}}
    return {}
