"""Turns a `fori_loop` into a `scan`, which can return a value for every step."""

from __future__ import annotations

import ast

from jaxdoctor.report import Edit
from jaxdoctor.rewrite import basic, containers
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.rewrite.threading import prepare
from jaxdoctor.rewrite.threading.uses import Use
from jaxdoctor.source import syntax
from jaxdoctor.transforms import TABLE


def as_scan(use: Use) -> list[Edit]:
    """One step: first the loop gets a statement of its own."""
    call = use.control.node if use.control else None
    assert isinstance(call, ast.Call)
    if edits := prepare.unpacked_call(call, [()], ()):
        return edits
    statement, imports = syntax.statement(call), Imports(call)
    assert isinstance(statement, ast.Assign)
    initial, steps = scan_arguments(call, imports)
    scan = f"{imports.spell('jax.lax.scan')}({syntax.text(use.whole)}, {initial}, {steps})"
    return [*scan_body(use), *containers.pair(statement.targets[0], "_"), basic.replace(call, scan), *imports.edits]


def scan_arguments(call: ast.Call, imports: Imports) -> tuple[str, str]:
    """The first carry of a `fori_loop`, and the array of its indices."""
    lower, initial, upper = (syntax.argument(call, *slot) for slot in (*TABLE["fori_loop"].operands, (1, "upper")))
    if not (lower and upper and initial):
        raise Decline("the loop's arguments are not plain")
    bounds = f"{syntax.text(lower)}, {syntax.text(upper)}".removeprefix("0, ")
    return syntax.text(initial), f"{imports.spell('jax.numpy.arange')}({bounds})"


def scan_body(use: Use, before: str = "") -> list[Edit]:
    """From `(i, carry) -> carry` to `(carry, i) -> (carry, None)`. `before` are parameters to put first."""
    index, carry = syntax.parameters(use.function)[use.reached.bound :][:2]
    edits = [basic.replace(index, before + syntax.text(carry)), basic.replace(carry, syntax.text(index))]
    return [*edits, *(edit for result in syntax.results(use.function) for edit in containers.pair(result, "None"))]
