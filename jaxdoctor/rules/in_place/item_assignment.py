"""An item of a JAX array is assigned to, as in NumPy.

JAX arrays cannot be changed. `x.at[i].set(v)` returns a new array, which must be assigned back to `x`; under `jit` it
costs no copy. Other names for the old array keep the old values, so a function that changed its argument must now
return it.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from jaxdoctor import wording
from jaxdoctor.evidence.buffers import ItemAssignment
from jaxdoctor.evidence.core import Evidence
from jaxdoctor.rules.fault import Fault, innermost
from jaxdoctor.rules.in_place import _updates
from jaxdoctor.source import syntax
from jaxdoctor.source.program import Program

WRONG = """
import jax, jax.numpy as jnp
x = jnp.zeros(3)
x[0] = 1.0
"""
RIGHT = """
import jax, jax.numpy as jnp
x = jnp.zeros(3)
x = x.at[0].set(1.0)
"""
_NOTE = "Arrays are values in JAX: an update makes a new array, and leaves the old one as it is."


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for fact in evidence.of(ItemAssignment):
        node = innermost(program, fact.stack)
        target = node.target if isinstance(node, ast.AugAssign) else node
        if isinstance(target, ast.Subscript) and fact.direct:
            yield from _faults(target, fact)
        elif node is not None:
            message = f"`{syntax.brief(getattr(node, 'func', node))}` assigns to the items of a JAX array"
            advice = (
                "Use the counterpart in `jax.numpy` or `jax.random`, which returns a new array, and keep its result."
            )
            yield Fault(message, node, notes=[_NOTE], advice=advice, explains_error=True)


def _faults(target: ast.Subscript, fact: ItemAssignment) -> Iterator[Fault]:
    array, later = syntax.brief(_updates.split(target, fact.depth)[0]), list(_later_targets(target, fact.depth))
    message = f"an item of `{array}` is assigned to, but a JAX array cannot be changed"
    yield Fault(
        message,
        target,
        label=f"`{array}` is {wording.with_article(fact.type)}" if fact.type else "",
        notes=[_NOTE],
        advice=f"Make a new array with `{array}.at[...].set(...)`, and hand it to the code that must see the change.",
        explains_error=True,
        patches=[partial(_updates.functional_updates, [target, *later], fact)],
    )
    yield from (Fault(message, each, advice=f"It needs the same change as line {target.lineno}.") for each in later)


def _later_targets(first: ast.Subscript, depth: int) -> Iterator[ast.Subscript]:
    """Assignments further down to the same array, each of which would raise in its turn."""
    array = _updates.split(first, depth)[0]
    spelled, start = ast.unparse(array), syntax.span(syntax.statement(first)).end
    for node in syntax.walk_scope(syntax.scope(first)):
        is_store = isinstance(node, ast.expr) and isinstance(getattr(node, "ctx", None), ast.Store)
        if not is_store or syntax.span(node).start < start:
            continue
        if ast.unparse(node) in (spelled, ast.unparse(syntax.root(array))):
            return
        if isinstance(node, ast.Subscript) and ast.unparse(_updates.split(node, depth)[0]) == spelled:
            yield node
