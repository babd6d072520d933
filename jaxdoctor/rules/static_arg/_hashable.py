"""Patches that give a static value a hash."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from jaxdoctor.evidence.static import Value
from jaxdoctor.report import Edit, Patch
from jaxdoctor.rewrite import basic, calls
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rules.static_arg import _boundary, _origins, _values
from jaxdoctor.rules.static_arg._boundary import Boundary, Slot
from jaxdoctor.rules.static_arg._values import Trail
from jaxdoctor.source import names, syntax


def make_hashable(at: Boundary, slot: Slot) -> Patch:
    found = _values.unhashable(slot.value) if slot.value else None
    if found is None:
        raise Decline("the value was not seen")
    trail, leaf = found
    place = _values.spell(slot.parameter, trail)
    match leaf.kind:
        case "object":
            title = f"make `{leaf.type_name}` a frozen dataclass"
        case "array" if _values.is_scalar(leaf):
            title = f"pass `{place}` as a Python number"
        case "dict":
            title = f"pass `{place}` as a tuple of its items"
        case _:
            title = f"pass `{place}` as a {'frozenset' if leaf.kind == 'set' else 'tuple'}"
    return basic.patch(title, hashable_edits(at, slot), oracle="uncompiled")


def hashable_edits(at: Boundary, slot: Slot) -> Iterator[Edit]:
    """Mends every part that has no hash, in every call."""
    if slot.value is None:
        return
    nodes = [each.node for call in _boundary.siblings(at) for each in call.slots if each.parameter == slot.parameter]
    for trail, part in _values.walk(slot.value, _has_hashed_parts):
        if part.hashing != "none" or any(holder.kind == "list" for holder, _ in trail):
            continue
        if part.kind == "object":
            yield _freeze(_values.definition(part, syntax.document(slot.node).program))
        elif part.kind == "dict":
            yield from _as_items(at, slot, trail, nodes)
        else:
            yield from (edit for node in nodes for edit in _convert(node, trail, part, required=node is slot.node))


def edited_places(node: ast.expr, trail: Trail, part: Value) -> list[ast.expr]:
    """The lists to write as tuples, or else the expressions to convert."""
    keys = [key for _, key in trail]
    made = _origins.origins(node, keys)
    if part.kind == "list" and made and all(isinstance(each, ast.List | ast.Tuple) for each in made):
        if not any(map(_is_used_as_list, made)):
            return made
    return _origins.placements(node, keys) if keys else [node]


def _has_hashed_parts(value: Value) -> bool:
    return value.hashing != "whole"


def _convert(node: ast.expr, trail: Trail, part: Value, required: bool) -> Iterator[Edit]:
    places = edited_places(node, trail, part)
    if (
        (required and not places)
        or part.kind in ("tracer", "array-like")
        or _values.holds_data(part) != _values.is_data(part)
    ):
        raise Decline("the value cannot be converted where it is made")
    for place in places:
        if isinstance(place, ast.List | ast.Tuple):
            yield from _as_tuple(place)
        elif place is node and not required and _is_plainly_hashable(place):
            continue
        elif part.kind == "array":
            yield from _as_python(place, part)
        elif any(inner.kind == "list" for _, inner in part.parts):
            yield from basic.wrap(place, "tuple(map(tuple, ", "))")
        else:
            yield from basic.wrap(place, "frozenset(" if part.kind == "set" else "tuple(", ")")


def _is_plainly_hashable(node: ast.expr) -> bool:
    """Another call may already pass a constant or a tuple."""
    return all(isinstance(each, ast.Constant | ast.Tuple) for each in _origins.origins(node))


def _as_python(node: ast.expr, array: Value) -> list[Edit]:
    if array.array is None or len(array.array.shape) > 1:
        raise Decline("the array is data")
    if array.array.shape:
        return [basic.replace(node, f"tuple({basic.operand(node)}.tolist())")]
    dtype = array.array.dtype
    return basic.wrap(node, "bool(" if dtype == "bool" else "int(" if "int" in dtype else "float(", ")")


def _as_tuple(display: ast.List | ast.Tuple) -> Iterator[Edit]:
    document, span = syntax.document(display), syntax.span(display)
    if isinstance(display, ast.List):
        inner = syntax.text(display)[1:-1].rstrip()
        comma = "," if len(display.elts) == 1 and not inner.endswith(",") else ""
        yield basic.replace_span(document, document.span(span.start, (span.line, span.column + 1)), "(")
        yield basic.replace_span(document, document.span((span.end_line, span.end_column - 1), span.end), f"{comma})")
    for member in display.elts:
        if isinstance(member, ast.List | ast.Tuple):
            yield from _as_tuple(member)


def _is_used_as_list(display: ast.expr) -> bool:
    """Whether the variable that it is assigned to is changed, joined to another list, or used as an index."""
    match syntax.parent(display):
        case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
            spelled = syntax.text(target)
        case _:
            return False
    nodes = (node for document in syntax.document(display).program.documents(spelled) for node in document.nodes)
    for use in (node for node in nodes if isinstance(node, ast.Name | ast.Attribute) and syntax.text(node) == spelled):
        match syntax.parent(use):
            case ast.Attribute() | ast.BinOp() | ast.AugAssign() | ast.Subscript(ctx=ast.Store() | ast.Del()):
                return True
            case ast.Subscript(slice=index) if index is use:
                return True
    return False


def _as_items(at: Boundary, slot: Slot, trail: Trail, nodes: list[ast.expr]) -> Iterator[Edit]:
    function = at.route.function
    if trail or not isinstance(function, ast.FunctionDef) or _values.holds_data(slot.value):
        raise Decline("the dict cannot be put together again")
    for node in nodes:
        yield from basic.wrap(node, "tuple(", ".items())")
    first = function.body[1 if ast.get_docstring(function) and len(function.body) > 1 else 0]
    yield basic.insert_before(first, f"{slot.parameter} = dict({slot.parameter})")


def _freeze(cls: ast.ClassDef | None) -> Edit:
    decorator = dataclass_decorator(cls) if cls else None
    if cls is None or decorator is None or is_changed(cls):
        raise Decline("the class cannot be frozen")
    if isinstance(decorator, ast.Call):
        return calls.change_arguments(decorator, keywords={"frozen": "True"})
    return basic.replace(decorator, f"{syntax.text(decorator)}(frozen=True)")


def dataclass_decorator(cls: ast.ClassDef) -> ast.expr | None:
    named = ((each, each.func if isinstance(each, ast.Call) else each) for each in cls.decorator_list)
    return next((each for each, name in named if names.qualified(name) == "dataclasses.dataclass"), None)


def is_changed(cls: ast.ClassDef) -> bool:
    """Whether an attribute of an instance is set anywhere but in `__init__`."""
    for document in syntax.document(cls).program.documents():
        for node in document.nodes:
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                method = syntax.function(node)
                if not (method and syntax.name(method) == "__init__") and names.class_of(node.value) is cls:
                    return True
    return False
