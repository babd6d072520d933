"""What a store puts away, and whether a transformation could return it."""

from __future__ import annotations

import ast

from jaxdoctor.source import classes, names, routes, syntax

_MOST_HOPS = 2


def stored_by(store: ast.expr) -> list[ast.expr]:
    """`store` is an assignment's target, or a call such as `xs.append(v)`."""
    if isinstance(store, ast.Call):
        is_keyed = syntax.identifier(store.func) not in ("append", "extend")
        return [] if is_keyed else store.args
    return list(filter(None, [names.assigned_value(store)]))


def can_be_returned(value: ast.expr, hops: int = _MOST_HOPS) -> bool:
    """False where the text shows a string in it, or an object that is no pytree."""
    match made := names.resolve(value):
        case ast.Constant(str()) | ast.JoinedStr():
            return False
        case ast.Tuple(members) | ast.List(members) | ast.Dict(_, members):
            return all(can_be_returned(each, hops) for each in members)
        case ast.Call(ast.Name("dict"), _, keywords):
            return all(can_be_returned(each.value, hops) for each in keywords)
        case ast.arg() if hops:
            return all(can_be_returned(each, hops - 1) for each in routes.passed_for(made))
    return not is_plain_object(made)


def is_plain_object(made: ast.AST) -> bool:
    """A new instance of a class of the user's that nothing makes a pytree."""
    cls = names.resolve(made.func) if isinstance(made, ast.Call) else None
    if not isinstance(cls, ast.ClassDef) or classes.library_bases(cls):
        return False
    is_registered = any(True for _ in syntax.program(cls).documents(containing="register_"))
    return not is_registered and all(each == "dataclasses.dataclass" for each in classes.decorators(cls))
