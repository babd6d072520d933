"""A module that `nnx.merge` builds inside a transformation changes variables that belong outside it.

`nnx.merge` reuses the variables that it is given. Those that the transformation does not trace, such as the state that
`jax.grad` does not differentiate, are still the caller's own. Merge with `copy=True`, and return the new state.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.evidence.state import ForeignMutation
from jaxdoctor.report import Patch
from jaxdoctor.rewrite.basic import patch
from jaxdoctor.rewrite.calls import change_arguments
from jaxdoctor.rules.fault import Fault
from jaxdoctor.rules.tracer_leak import _telling
from jaxdoctor.source import names, syntax
from jaxdoctor.source.program import Program

WRONG = """
import jax, jax.numpy as jnp
from flax import nnx

graph, params, rest = nnx.split(nnx.BatchNorm(2, rngs=nnx.Rngs(0)), nnx.Param, ...)

def loss(params):
    norm = nnx.merge(graph, params, rest)
    return norm(jnp.eye(2)).sum(), nnx.state(norm, nnx.BatchStat)

grads, rest = jax.grad(loss, has_aux=True)(params)
"""
RIGHT = WRONG.replace("params, rest)", "params, rest, copy=True)")

_READS_STATE = ("flax.nnx.state", "flax.nnx.split", "flax.nnx.pop", "flax.nnx.variables")


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for fact in evidence.of(ForeignMutation):
        inside = [node for node in map(program.node, fact.stack[len(fact.origin.started_at) :]) if node]
        for frame in inside if fact.library == "nnx" else ():
            if merge := _merge_behind(frame):
                transformation = fact.origin.transformation
                yield Fault(
                    f"a `{fact.what}` is updated inside `{transformation}`, but `nnx.merge` shares it with the outside",
                    merge,
                    "reuses the variables that it is given",
                    [(frame, "changes the module"), *_telling.traced_here(fact.origin, program)],
                    notes=[f"State that `{transformation}` does not trace is still the caller's own."],
                    advice="Merge with `copy=True`, return the module's new state, and store it outside.",
                    explains_error=True,
                    patches=[partial(_copy, merge)],
                )
                break


def _merge_behind(frame: ast.AST) -> ast.Call | None:
    """The merge, in a frame's own function, that made the module which the frame calls, changes or passes on."""
    used = [frame.func, *frame.args] if isinstance(frame, ast.Call) else [getattr(frame, "target", frame)]
    for made in (names.resolve(syntax.root(each)) for each in used if isinstance(each, ast.expr)):
        if isinstance(made, ast.Call) and names.maker(made) == "flax.nnx.merge":
            is_copied = ast.unparse(syntax.argument(made, None, "copy") or ast.Constant(False)) != "False"
            return made if syntax.function(made) is syntax.function(frame) and not is_copied else None
    return None


def _copy(merge: ast.Call) -> Patch:
    is_read_back = any(names.maker(node) in _READS_STATE for node in syntax.walk_scope(syntax.scope(merge)))
    note = "" if is_read_back else "the update stays in the copy: return its state to keep it"
    return patch("merge into a copy of the variables", change_arguments(merge, keywords={"copy": "True"}), note=note)
