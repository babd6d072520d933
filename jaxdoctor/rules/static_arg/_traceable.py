"""Patches that let a value cross a transformation without making the whole argument static."""

from __future__ import annotations

import ast

from jaxdoctor.evidence.static import Value
from jaxdoctor.report import Edit, Patch
from jaxdoctor.rewrite import basic, options
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.imports import Imports, wrap_in
from jaxdoctor.rules.static_arg import _boundary, _origins, _static_fields, _values
from jaxdoctor.rules.static_arg._boundary import Boundary, Slot
from jaxdoctor.source import classes, names, syntax, transformations
from jaxdoctor.source.transformations import Transformation

FILTERED = ("jit", "grad", "value_and_grad", "vmap", "checkpoint")
_STATIC_STRING = '''\
@{register}
class {name}(str):
    """A string that JAX carries along without tracing it."""
'''
_PYTREE_METHODS = """
def tree_flatten(self):
    return {traced}, {static}

@classmethod
def tree_unflatten(cls, static, children):
{rebuild}"""


def register(instance: Value, cls: ast.ClassDef) -> Patch:
    """Makes a class a pytree: its arrays and floats are traced, and the rest is static."""
    traced = [str(key) for key, part in instance.parts if _values.holds_data(part) or part.type_name == "float"]
    static = [str(key) for key, _ in instance.parts if key not in traced]
    if any(_values.untraceable(part) if key in traced else _values.unhashable(part) for key, part in instance.parts):
        raise Decline("an attribute can be neither traced nor hashed")
    imports = Imports(cls)
    methods = []
    if classes.dataclass_decorator(cls):
        decorator = imports.spell("jax.tree_util.register_dataclass")
        if static:
            fields = f"data_fields={traced}, meta_fields={static}".replace("'", '"')
            decorator = f"{imports.spell('functools.partial')}({decorator}, {fields})"
    else:
        decorator = imports.spell("jax.tree_util.register_pytree_node_class")
        code = _PYTREE_METHODS.format(
            traced=_static_fields.attribute_tuple("self", traced),
            static=_static_fields.attribute_tuple("self", static),
            rebuild=basic.indent(_static_fields.unflatten_body("cls", traced, static, ("static", "children")), "    "),
        )
        methods = [basic.insert_after(cls.body[-1], code)]
    edits = [*imports.edits, basic.insert_before(cls, f"@{decorator}"), *methods]
    return basic.patch(f"register `{cls.name}` as a pytree", edits, oracle="uncompiled")


def filter_transformations(at: Boundary) -> Patch:
    """Equinox's own forms trace a module's arrays and hold the rest static. Those further in would fail next."""
    applied = [each.applied for each in at.route.crossings]
    for function in transformations.reachable(at.route.function) if at.route.function else ():
        inner = filter(None, map(transformations.transformation, syntax.walk_scope(function)))
        applied += [each for each in inner if "grad" in each.kind]
        applied += [each for each in transformations.applied_to(function) if each.is_decorator]
    edits = [edit for each in dict.fromkeys(applied) if each.qualified.startswith("jax.") for edit in _filtered(each)]
    return basic.patch(f"use Equinox's filtered form of `{at.wrapper}`", edits, oracle="uncompiled")


def _filtered(applied: Transformation) -> list[Edit]:
    given = [each.arg or "" for each in applied.options.keywords] if applied.options else []
    dropped = dict.fromkeys(name for name in given if name.startswith("static_"))
    if applied.kind not in FILTERED or set(given) - {*dropped, "has_aux", "in_axes", "out_axes"}:
        raise Decline("Equinox has no such form")
    imports = Imports(applied.node)
    name = imports.spell(f"equinox.filter_{applied.kind}")
    if applied.is_decorator and len(dropped) == len(given):
        return [*imports.edits, basic.replace(applied.node, name)]
    return [
        *imports.edits,
        basic.replace(applied.callee, name),
        *(options.set_options(applied, dropped) if dropped else ()),
    ]


def broadcast(at: Boundary, slots: list[Slot]) -> Patch:
    """`vmap` hands on whatever it does not map."""
    applied = at.applied
    if applied is None or applied.kind != "vmap" or any(slot.position is None for slot in slots):
        raise Decline("only a positional argument of vmap can be left unmapped")
    given = syntax.argument(applied.options, 1, "in_axes") if applied.options else None
    positional = [slot for slot in at.slots if slot.position is not None]
    old = given.elts if isinstance(given, ast.Tuple | ast.List) else [given] * len(positional)
    axes = ["None" if slot in slots else syntax.text(a) if a else "0" for slot, a in zip(positional, old, strict=False)]
    spelled = f"({', '.join(axes)})"
    edits = [basic.replace(given, spelled)] if given else options.set_options(applied, {"in_axes": spelled})
    return basic.patch("leave it unmapped with `in_axes`", edits, oracle="uncompiled")


def wrap_leaves(at: Boundary, slots: list[Slot]) -> Patch:
    """Strings and functions become pytrees without leaves, which every transformation carries along."""
    places: dict[ast.expr, str] = {}
    for slot in slots:
        nodes = [s.node for call in _boundary.siblings(at) for s in call.slots if s.parameter == slot.parameter]
        parts = _values.walk(slot.value, lambda each: each.pytree and each.kind != "object") if slot.value else ()
        for trail, part in ((trail, part) for trail, part in parts if part.kind in ("string", "function")):
            keys = [key for _, key in trail]
            found = [each for node in nodes for each in _origins.placements(node, keys)]
            if not found:
                raise Decline("the place that puts the value there is unknown")
            places |= dict.fromkeys(found, part.kind)
    edits: list[Edit] = []
    strings = [node for node, kind in places.items() if kind == "string"]
    if strings:
        if len({syntax.document(node).path for node in strings}) > 1:
            raise Decline("the class would be needed in several modules")
        first = min(strings, key=lambda node: (syntax.span(node).cell or 0, syntax.span(node).start))
        top = syntax.top_level(first)
        imports, name = Imports(top), names.fresh("StaticStr", top)
        code = _STATIC_STRING.format(register=imports.spell("jax.tree_util.register_static"), name=name)
        edits += [*imports.edits, basic.insert_before(top, code)]
        edits += [edit for node in strings for edit in basic.wrap(node, f"{name}(", ")")]
    for node in (node for node, kind in places.items() if kind == "function"):
        edits += wrap_in(node, "jax.tree_util.Partial")
    title = "wrap the string in a static pytree" if strings else "wrap the function in `Partial`, which is a pytree"
    return basic.patch(title, edits, oracle="uncompiled")


def as_array(slot: Slot) -> Patch:
    return basic.patch("convert it to an array", wrap_in(slot.node, "numpy.asarray"), oracle="uncompiled")
