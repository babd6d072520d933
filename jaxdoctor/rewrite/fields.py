"""Marks a field of a pytree class as static, in the way of the library that made the class one."""

from __future__ import annotations

import ast
from collections.abc import Collection

from jaxdoctor.report import Edit
from jaxdoctor.rewrite import basic, calls
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.source import classes, syntax


def mark_static(field: ast.AnnAssign, cls: ast.ClassDef, libraries: Collection[str] = ()) -> list[Edit]:
    maker, option, value = _marker(cls, libraries)
    if isinstance(field.value, ast.Call) and syntax.text(field.value.func).endswith("field"):
        return [calls.change_arguments(field.value, keywords={option: value})]
    imports = Imports(cls)
    opening = f"{imports.spell(maker)}({option}={value}"
    if field.value is None:
        return [*imports.edits, basic.insert(syntax.document(field), syntax.span(field).end, f" = {opening})")]
    return [*imports.edits, *basic.wrap(field.value, f"{opening}, default=", ")")]


def _marker(cls: ast.ClassDef, libraries: Collection[str]) -> tuple[str, str, str]:
    """The function that declares a field, and the keyword and value that make it static."""
    made_by = [*classes.library_bases(cls), *classes.decorators(cls)]
    if "equinox" in libraries or "equinox.Module" in made_by:
        return "equinox.field", "static", "True"
    if "flax" in libraries or any(name.startswith("flax.struct.") for name in made_by):
        return "flax.struct.field", "pytree_node", "False"
    is_registered = "jax.tree_util.register_dataclass" in made_by or classes.registrations(cls, "register_dataclass")
    if is_registered and not classes.lists_its_fields(cls):
        return "dataclasses.field", "metadata", '{"static": True}'
    raise Decline("the class has no static fields")
