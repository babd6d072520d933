"""A derivative passes through an operation that has none.

JAX cannot see into a callback, and a few of its own operations have no rule. Give the operation one with
`jax.custom_jvp`, use a differentiable counterpart, or cut it off with `lax.stop_gradient` if it is meant as a constant.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.autodiff.facts import MissingRule
from jaxdoctor.families.autodiff.rules._derivative import find_derivative
from jaxdoctor.report import Patch
from jaxdoctor.rewrite.basic import Decline, patch, replace
from jaxdoctor.rewrite.imports import Imports, wrap_in
from jaxdoctor.source import dataflow, names, syntax
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault, innermost

WRONG = """
import jax, numpy as np

jax.grad(lambda x: jax.pure_callback(np.sin, x, x))(1.0)
"""
RIGHT = """
import jax, jax.numpy as jnp

jax.grad(lambda x: jnp.sin(x))(1.0)
"""

_IN_JAX = {"numpy": "jax.numpy", "scipy": "jax.scipy"}


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for fact in evidence.of(MissingRule):
        derivative, node = find_derivative(fact.derivative, program), innermost(program, fact.stack)
        if derivative and node:
            operation = syntax.brief(getattr(node, "func", node))
            yield Fault(
                f"`{derivative.name}` passes through `{operation}`, which has no derivative",
                node,
                "JAX cannot see into a callback" if fact.is_callback else "no rule for this",
                [(derivative.place, "differentiated here")],
                notes=[] if fact.is_callback else [f"JAX says: {fact.reason}."],
                advice="give it a rule with `jax.custom_jvp`, use a differentiable counterpart, or wrap its inputs in "
                "`lax.stop_gradient` if it is meant as a constant",
                explains_error=True,
                patches=[partial(_call_jax, node), partial(_only_an_effect, node)],
            )


def _call_jax(node: ast.AST) -> Patch:
    match node:
        case ast.Call(args=[function, _, *given]) if dataflow.called(node) == "pure_callback":
            library, _, rest = (names.qualified(function) or "").partition(".")
            if library in _IN_JAX and not rest.startswith("random"):
                imports = Imports(node)
                name = imports.spell(f"{_IN_JAX[library]}.{rest}")
                new = f"{name}({', '.join(map(syntax.text, given))})"
                return patch(
                    f"call `{name}` in place of the callback", replace(node, new), imports.edits, oracle="gradient"
                )
    raise Decline("JAX has no counterpart")


def _only_an_effect(node: ast.AST) -> Patch:
    if not isinstance(node, ast.Call) or not isinstance(syntax.parent(node), ast.Expr):
        raise Decline("the result is used, and would lose its derivative")
    given = (argument for argument in node.args[2:] if not isinstance(argument, ast.Starred))
    edits = [edit for argument in given for edit in wrap_in(argument, "jax.lax.stop_gradient")]
    return patch("give the callback values without derivatives", edits, oracle="gradient")
