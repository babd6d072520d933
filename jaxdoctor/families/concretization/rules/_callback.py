"""Moves a statement that only checks, shows or records values into a callback, which is given the real ones."""

from __future__ import annotations

import ast

from jaxdoctor.families.concretization.rules._need import Need
from jaxdoctor.report import Patch
from jaxdoctor.rewrite import blocks
from jaxdoctor.rewrite.basic import Decline, insert_after, patch
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.source import loops, names, syntax


def on_the_host(title: str, need: Need, statement: ast.stmt, name: str, *options: str, note: str = "") -> Patch:
    """`name` is for the new function, and `options` are for `jax.debug.callback`."""
    places = [node for node in ast.walk(statement) if isinstance(node, ast.Name | ast.Attribute | ast.Subscript)]
    read = [(place, root) for place in places if isinstance(root := syntax.root(place), ast.Name)]
    given = [(place, root) for place, root in read if _is_given(root, statement)]
    traced = sorted({root.id for place, root in given if need.is_traced(place)})
    if not traced:
        raise Decline("the traced value has no name")
    # The callback runs after a loop around it has moved on.
    passing = {root.id for _, root in given if any(loop.binds(root) for loop in loops.around(statement))}
    parameters = [*traced, *(f"{variable}={variable}" for variable in sorted(passing - set(traced)))]
    imports, name = Imports(statement), names.fresh(name, statement)
    call = f"{imports.spell('jax.debug.callback')}({', '.join([name, *traced, *options])})"
    header = f"def {name}({', '.join(parameters)}):"
    edits = [*blocks.enclose([statement], header), insert_after(statement, f"\n{call}"), *imports.edits]
    return patch(title, edits, oracle="uncompiled", note=note)


def _is_given(name: ast.Name, statement: ast.stmt) -> bool:
    """Whether the name has its value before the statement runs."""
    binding = names.definition(name)
    return binding is not None and statement not in syntax.ancestors(binding)
