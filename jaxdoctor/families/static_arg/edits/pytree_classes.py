"""Makes a class a pytree, or its fields static or traced, in the way of the library that made the class one."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator

from jaxdoctor.report import Edit
from jaxdoctor.rewrite import basic, calls, containers, fields
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.source import classes, pytrees, syntax

_PYTREE_METHODS = """
def tree_flatten(self):
    return {traced}, {static}

@classmethod
def tree_unflatten(cls, static, children):
{rebuild}"""


def register(cls: ast.ClassDef, traced: list[str], static: list[str]) -> list[Edit]:
    imports = Imports(cls)
    methods = []
    if classes.dataclass_decorator(cls):
        decorator = imports.spell("jax.tree_util.register_dataclass")
        if static:
            listed = f"data_fields={_strings(traced)}, meta_fields={_strings(static)}"
            decorator = f"{imports.spell('functools.partial')}({decorator}, {listed})"
    else:
        decorator = imports.spell("jax.tree_util.register_pytree_node_class")
        code = _PYTREE_METHODS.format(
            traced=attribute_tuple("self", traced),
            static=attribute_tuple("self", static),
            rebuild=basic.indent(_unflatten_body("cls", traced, static, ("static", "children")), "    "),
        )
        methods = [basic.insert_after(cls.body[-1], code)]
    return [*imports.edits, basic.insert_before(cls, f"@{decorator}"), *methods]


def make_traced(cls: ast.ClassDef, name: str) -> list[Edit]:
    place = pytrees.static_fields(cls)[name]
    return [_unmark(place)] if isinstance(place, ast.AnnAssign) else list(_move(cls, [name], static=False))


def make_static(cls: ast.ClassDef, wanted: list[str], libraries: Collection[str] = ()) -> list[Edit]:
    """`libraries` are those that an instance was seen to derive from, for where the text does not tell."""
    if classes.lists_its_fields(cls) or pytrees.flatteners(cls):
        return list(_move(cls, wanted, static=True))
    declared = classes.fields(cls)
    if not set(wanted) <= set(declared):
        raise Decline("the attribute is no field")
    return [edit for name in wanted for edit in fields.mark_static(declared[name], cls, libraries)]


def attribute_tuple(owner: str, attributes: list[str]) -> str:
    return containers.spell_tuple(f"{owner}.{name}" for name in attributes)


def _unmark(field: ast.AnnAssign) -> Edit:
    marker, call = pytrees.static_mark(field), field.value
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
            yield basic.replace(node, _strings(group))
    for flatten, unflatten in pytrees.flatteners(cls):
        halves = pytrees.halves(flatten)
        before = [[node.attr for node in pytrees.attributes_in(flatten, half)] for half in halves]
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
        code = _unflatten_body(maker, traced, held, (static, children))
    else:
        raise Decline("the instance cannot be rebuilt from its fields")
    body, document = syntax.body(unflatten), syntax.document(unflatten)
    span = document.span(syntax.span(body[0]).start, syntax.span(body[-1]).end)
    return basic.replace_span(document, span, basic.indent(code, syntax.indentation(body[0])).lstrip())


def _unflatten_body(cls: str, traced: list[str], static: list[str], parameters: tuple[str, str]) -> str:
    """Sets the attributes directly, since JAX also rebuilds pytrees from placeholders that `__init__` may reject."""
    targets = f"{attribute_tuple('instance', traced)}, {attribute_tuple('instance', static)}"
    static_name, children_name = parameters
    return f"instance = object.__new__({cls})\n{targets} = {children_name}, {static_name}\nreturn instance"


def _strings(members: list[str]) -> str:
    return repr(members).replace("'", '"')
