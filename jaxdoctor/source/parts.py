"""Finds the expression that makes one part of a pytree, through names, displays and the user's own functions."""

from __future__ import annotations

import ast

from jaxdoctor.evidence.trees import Key, Path, Tree
from jaxdoctor.source import classes, names, syntax


def member(container: ast.expr, tree: Tree, key: Key) -> ast.expr | None:
    """What a display, a constructor call or a store on a name gives for one key."""
    match container:
        case ast.Tuple(elts=members) | ast.List(elts=members) if len(members) != len(tree.children):
            return None
        case ast.Call(func=callee) if isinstance(key, str):
            called = ast.unparse(callee).rpartition(".")[2]
            if called in (tree.kind, "replace", "_replace"):
                position = tree.fields.index(key) if called == tree.kind and key in tree.fields else None
                return syntax.argument(container, position, key)
        case ast.Name():
            return _stored(container, key)
    return displayed(container, key)


def displayed(display: ast.expr, key: Key) -> ast.expr | None:
    """One member of a tuple, list or dict that is written out."""
    match display:
        case ast.Tuple(elts=members) | ast.List(elts=members) if isinstance(key, int) and key < len(members):
            return None if any(isinstance(element, ast.Starred) for element in members[: key + 1]) else members[key]
        case ast.Dict(keys=keys, values=members):
            pairs = zip(keys, members, strict=True)
            return next((value for k, value in pairs if isinstance(k, ast.Constant) and k.value == key), None)
    return None


def constructor_argument(call: ast.Call, cls: ast.ClassDef, attribute: str) -> list[ast.expr]:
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


def _stored(use: ast.Name, key: Key) -> ast.expr | None:
    """The `value` of `name[key] = value`, between the name's definition and its use."""
    for read in reversed(names.reads(use.id, use)):
        match syntax.parent(read):
            case ast.Subscript(slice=ast.Constant(value=stored), ctx=ast.Store()) as target if stored == key:
                is_earlier = syntax.document(read) is not syntax.document(use) or read.lineno < use.lineno
                if is_earlier and names.definition(read) is names.definition(use):
                    return names.assigned_value(target)
    return None


def updated(expression: ast.expr) -> ast.expr | None:
    """The `old` of `{**old, ...}`, `dict(old, ...)` and `old.replace(...)`."""
    match expression:
        case ast.Dict(keys=[None, *rest], values=[old, *_]) if None not in rest:
            return old
        case ast.Call(func=ast.Name(id="dict" | "replace") | ast.Attribute(attr="replace"), args=[old]):
            return old
        case ast.Call(func=ast.Attribute(value=old, attr="replace" | "_replace"), args=[]):
            return old
    return None


def unpacked(name: str, path: Path, at: ast.AST) -> str | None:
    """The `b` of `a, b = name`."""
    function = syntax.function(at)
    for node in syntax.walk_scope(function) if function else ():
        match node, path:
            case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Name(id=source)), (int(index),):
                if source == name and index < len(targets) and (found := names.bound_name(targets[index])) != "_":
                    return found
    return None
