"""Finds the fields that a pytree class keeps static, and moves fields in and out of them."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from jaxdoctor import wording
from jaxdoctor.evidence.static import Value
from jaxdoctor.report import Edit, Patch
from jaxdoctor.rewrite import basic, calls, containers, fields
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rules.static_arg import _values
from jaxdoctor.source import classes, names, syntax


def static_fields(cls: ast.ClassDef) -> dict[str, ast.AST]:
    """Each with the text that makes it static."""
    found: dict[str, ast.AST] = {name: field for name, field in classes.fields(cls).items() if _marker(field)}
    for call in classes.registrations(cls, "register_dataclass"):
        listed = syntax.argument(call, 2, "meta_fields")
        found |= {str(each.value): each for each in getattr(listed, "elts", ()) if isinstance(each, ast.Constant)}
    for flatten, _ in _flatteners(cls):
        found |= {node.attr: node for node in _attributes(flatten, _halves(flatten)[1])}
    return found


def trace_field(cls: ast.ClassDef, name: str) -> Patch:
    place = static_fields(cls)[name]
    edits = [_unmark(place)] if isinstance(place, ast.AnnAssign) else list(_move(cls, [name], static=False))
    return basic.patch(f"make `{name}` a traced part of `{cls.name}`", edits, oracle="uncompiled")


def hold_static(instance: Value, cls: ast.ClassDef) -> Patch:
    """Makes static every field of a pytree that holds a string or a function."""
    already, declared = static_fields(cls), classes.fields(cls)
    own = [str(key) for key, part in instance.parts if key in classes.attributes(cls) and _is_static_only(part)]
    odd = [name for name in own if name not in already]
    if not odd:
        raise Decline("no field is wholly static")
    if classes.lists_its_fields(cls) or _flatteners(cls):
        edits = list(_move(cls, odd, static=True))
    elif instance.kind == "object" and set(odd) <= set(declared):
        edits = [edit for name in odd for edit in fields.mark_static(declared[name], cls, instance.libraries)]
    else:
        raise Decline("the class has no static fields")
    title = f"keep {wording.quoted(odd)} static in `{cls.name}`"
    return basic.patch(title, edits, oracle="uncompiled")


def unflatten_body(cls: str, traced: list[str], static: list[str], parameters: tuple[str, str]) -> str:
    """Sets the attributes directly, since JAX also rebuilds pytrees from placeholders that `__init__` may reject."""
    targets = f"{attribute_tuple('instance', traced)}, {attribute_tuple('instance', static)}"
    static_name, children_name = parameters
    return f"instance = object.__new__({cls})\n{targets} = {children_name}, {static_name}\nreturn instance"


def attribute_tuple(owner: str, attributes: list[str]) -> str:
    return containers.spell_tuple(f"{owner}.{name}" for name in attributes)


def _is_static_only(value: Value) -> bool:
    return _values.untraceable(value) is not None and not _values.holds_data(value)


def _marker(field: ast.AnnAssign) -> ast.keyword | None:
    for keyword in field.value.keywords if isinstance(field.value, ast.Call) else ():
        spelled = ast.unparse(keyword)
        is_metadata = keyword.arg == "metadata" and ("static=True" in spelled or "'static': True" in spelled)
        if is_metadata or spelled in ("static=True", "pytree_node=False"):
            return keyword
    return None


def _unmark(field: ast.AnnAssign) -> Edit:
    marker, call = _marker(field), field.value
    assert marker is not None and marker.arg is not None and isinstance(call, ast.Call)
    if len(call.keywords) > 1 or call.args:
        return calls.change_arguments(call, keywords={marker.arg: None})
    document = syntax.document(field)
    return basic.replace_span(document, document.span(syntax.span(field.annotation).end, syntax.span(call).end), "")


def _move(cls: ast.ClassDef, moved: list[str], static: bool) -> Iterator[Edit]:
    """Rewrites the lists of `register_dataclass`, or a pair of flattening functions."""

    def regroup(traced: list[str], held: list[str]) -> tuple[list[str], list[str]]:
        traced, held = ([name for name in group if name not in moved] for group in (traced, held))
        return (traced, held + moved) if static else (traced + moved, held)

    for call in classes.registrations(cls, "register_dataclass"):
        lists = [syntax.argument(call, index, name) for index, name in ((1, "data_fields"), (2, "meta_fields"))]
        written = [each for each in lists if isinstance(each, ast.List | ast.Tuple)]
        if len(written) != 2:
            raise Decline("the fields are computed")
        for node, group in zip(written, regroup(*(list(ast.literal_eval(each)) for each in written)), strict=True):
            yield basic.replace(node, repr(group).replace("'", '"'))
    for flatten, unflatten in _flatteners(cls):
        halves = _halves(flatten)
        before = [[node.attr for node in _attributes(flatten, half)] for half in halves]
        if not isinstance(unflatten, syntax.Function) or any(
            isinstance(n, ast.Call) and syntax.text(n.func) != "dict" for h in halves for n in ast.walk(h)
        ):
            raise Decline("the flattening does more than list attributes")
        traced, held = regroup(*before)
        owner = syntax.positional_parameters(flatten)[0]
        yield basic.replace(halves[0], attribute_tuple(owner, traced))
        yield basic.replace(halves[1], attribute_tuple(owner, held))
        yield _rebuild(cls, unflatten, traced, held)


def _rebuild(cls: ast.ClassDef, unflatten: syntax.Function, traced: list[str], held: list[str]) -> Edit:
    *first, static, children = syntax.positional_parameters(unflatten)
    init = classes.constructor(cls)
    taken = syntax.positional_parameters(init)[1:] if init else list(classes.fields(cls))
    maker = first[0] if first else cls.name
    if sorted(taken) == sorted(traced + held):
        places = {name: f"{children}[{i}]" for i, name in enumerate(traced)}
        places |= {name: f"{static}[{i}]" for i, name in enumerate(held)}
        made = f"{maker}({', '.join(f'{name}={places[name]}' for name in taken)})"
        code = made if isinstance(unflatten, ast.Lambda) else f"return {made}"
    elif init and not isinstance(unflatten, ast.Lambda) and set(classes.attributes(cls)) <= {*traced, *held}:
        code = unflatten_body(maker, traced, held, (static, children))
    else:
        raise Decline("the instance cannot be rebuilt from its fields")
    body, document = syntax.body(unflatten), syntax.document(unflatten)
    span = document.span(syntax.span(body[0]).start, syntax.span(body[-1]).end)
    return basic.replace_span(document, span, basic.indent(code, syntax.indentation(body[0])).lstrip())


def _flatteners(cls: ast.ClassDef) -> list[tuple[syntax.Function, ast.AST | None]]:
    """The pair of functions that take an instance apart and put it together, where the first is plain."""
    pairs = [
        (names.resolve(call.args[1]), names.resolve(call.args[2]))
        for call in classes.registrations(cls, "register_pytree_node")
        if len(call.args) > 2
    ]
    methods = list(zip(names.members(cls, "tree_flatten"), names.members(cls, "tree_unflatten"), strict=False))
    return [(out, back) for out, back in (pairs or methods)[:1] if isinstance(out, syntax.Function) and _halves(out)]


def _halves(flatten: syntax.Function) -> list[ast.AST]:
    """The children and the auxiliary data."""
    match [names.resolve(each) for each in syntax.results(flatten)]:
        case [ast.Tuple(elts=[children, static])]:
            return [names.resolve(half) if isinstance(half, ast.Name) else half for half in (children, static)]
    return []


def _attributes(flatten: syntax.Function, half: ast.AST) -> list[ast.Attribute]:
    owner = syntax.positional_parameters(flatten)[0]
    found = (node for node in ast.walk(half) if isinstance(node, ast.Attribute) and syntax.text(node.value) == owner)
    return sorted(found, key=lambda node: syntax.span(node).start)
