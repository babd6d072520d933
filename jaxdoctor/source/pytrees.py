"""How one of the user's pytree classes divides its fields into traced and static ones."""

from __future__ import annotations

import ast

from jaxdoctor.source import classes, names, syntax


def static_fields(cls: ast.ClassDef) -> dict[str, ast.AST]:
    """The names of a class's static fields, with the node that declares each one static."""
    found: dict[str, ast.AST] = {name: field for name, field in classes.fields(cls).items() if static_mark(field)}
    for call in classes.registrations(cls, "register_dataclass"):
        listed = syntax.argument(call, 2, "meta_fields")
        found |= {str(name.value): name for name in syntax.only(ast.Constant, getattr(listed, "elts", ()))}
    for flatten, _ in flatteners(cls):
        found |= {node.attr: node for node in attributes_in(flatten, halves(flatten)[1])}
    return found


def static_mark(field: ast.AnnAssign) -> ast.keyword | None:
    for keyword in field.value.keywords if isinstance(field.value, ast.Call) else ():
        spelled = ast.unparse(keyword)
        is_metadata = keyword.arg == "metadata" and ("static=True" in spelled or "'static': True" in spelled)
        if is_metadata or spelled in ("static=True", "pytree_node=False"):
            return keyword
    return None


def flatteners(cls: ast.ClassDef) -> list[tuple[syntax.Function, ast.AST | None]]:
    """The pair of functions that take an instance apart and put it together, where the first is plain."""
    pairs = [
        (names.resolve(call.args[1]), names.resolve(call.args[2]))
        for call in classes.registrations(cls, "register_pytree_node")
        if len(call.args) > 2
    ]
    methods = list(zip(names.members(cls, "tree_flatten"), names.members(cls, "tree_unflatten"), strict=False))
    plain = [(_delegate(out), back) for out, back in (pairs or methods)[:1]]
    return [(out, back) for out, back in plain if isinstance(out, syntax.Function) and halves(out)]


def halves(flatten: syntax.Function) -> list[ast.AST]:
    """The two results of a flatten function: the children and the auxiliary data."""
    match [names.resolve(result) for result in syntax.results(flatten)]:
        case [ast.Tuple(elts=[children, static])]:
            return [names.resolve(half) if isinstance(half, ast.Name) else half for half in (children, static)]
    return []


def attributes_in(flatten: syntax.Function, half: ast.AST) -> list[ast.Attribute]:
    """The instance's attributes that one of the halves lists, in order."""
    owner = syntax.positional_parameters(flatten)[0]
    found = (node for node in ast.walk(half) if isinstance(node, ast.Attribute) and syntax.text(node.value) == owner)
    return sorted(found, key=lambda node: syntax.span(node).start)


def _delegate(flatten: ast.AST) -> ast.AST:
    """The function that does the work, where this one only hands the instance on."""
    match syntax.only_result(flatten):
        case ast.Call(func=helper, args=[ast.Name()], keywords=[]):
            return names.resolve(helper)
    return flatten
