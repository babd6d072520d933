"""Finds every expression that may have made a value, or a part of one, in any call and on any turn of a loop.

`parts` follows only the one way that is certain.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence

from jaxdoctor.evidence.trees import Key
from jaxdoctor.source import classes, names, parts, routes, syntax

_MOST_STEPS = 10


def of(node: ast.expr, keys: Sequence[Key] = (), steps: int = _MOST_STEPS) -> list[ast.expr]:
    """Where the part of a value that `keys` lead to was made, through names, loops, parameters and constructors."""
    found: list[ast.expr] = []
    for each in placements(node, keys, steps):
        earlier = _sources(each, steps) if steps else []
        found += [made for source in earlier for made in of(source, (), steps - 1)] or [each]
    return list(dict.fromkeys(found))


def placements(node: ast.expr, keys: Sequence[Key], steps: int = _MOST_STEPS) -> list[ast.expr]:
    """The expressions that put the part into its container. Without keys, that is the node itself."""
    if not keys:
        return [node]
    made = of(node, keys[:-1], steps - 1) if steps else []
    return [part for container in made for part in _member(container, keys[-1], steps - 1)]


def _sources(node: ast.AST, steps: int) -> list[ast.expr]:
    """One step back."""
    match node:
        case ast.Name():
            return _given_to(names.definition(node), steps) or _followed(node)
        case ast.Attribute(value=owner, attr=attribute):
            return placements(owner, [attribute], steps) or _followed(node)
        case ast.Subscript(value=owner, slice=ast.Constant(value=str() | int() as key)):
            return placements(owner, [key], steps)
        case ast.Call(func=callee) if isinstance(made := names.resolve(callee), ast.FunctionDef):
            return syntax.results(made)
    return []


def _followed(node: ast.expr) -> list[ast.expr]:
    found = names.follow(node)
    return [found] if isinstance(found, ast.expr) else []


def _given_to(binding: ast.AST | None, steps: int) -> list[ast.expr]:
    if isinstance(binding, ast.arg):
        return routes.passed_for(binding)
    loop = syntax.parent(binding) if binding else None
    if isinstance(loop, ast.For | ast.comprehension) and binding is loop.target:
        listed = of(loop.iter, (), steps - 1)
        return [member for each in listed if isinstance(each, ast.List | ast.Tuple) for member in each.elts]
    return []


def _member(container: ast.expr, key: Key, steps: int) -> list[ast.expr]:
    if isinstance(container, ast.ListComp):
        return [container.elt]
    given = parts.displayed(container, key)
    if isinstance(container, ast.Call) and isinstance(key, str):
        if isinstance(cls := names.resolve(container.func), ast.ClassDef):
            return _constructor_argument(container, cls, key)
        given = syntax.argument(container, None, key)
    if given:
        return [given]
    return placements(old, [key], steps) if (old := parts.updated(container)) else []


def _constructor_argument(call: ast.Call, cls: ast.ClassDef, attribute: str) -> list[ast.expr]:
    init = classes.constructor(cls)
    if init is None:
        declared = classes.fields(cls)
        index = list(declared).index(attribute) if attribute in declared else None
        given = syntax.argument(call, index, attribute) or (declared[attribute].value if index is not None else None)
        factory = syntax.argument(given, None, "default_factory") if isinstance(given, ast.Call) else None
        return [factory.body] if isinstance(factory, ast.Lambda) else [given] if given else []
    stored = next(filter(None, map(names.assigned_value, names.members(cls, attribute))), None)
    parameters = syntax.positional_parameters(init)[1:]
    if isinstance(stored, ast.Name) and stored.id in parameters:
        return [syntax.argument(call, parameters.index(stored.id), stored.id) or stored]
    return [stored] if stored else []
