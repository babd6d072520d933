"""An array is indexed by a traced boolean mask.

The result's size would depend on the data, and every shape must be known while JAX traces. Keep the whole array, and
give the mask to the reduction (`where=`) or to `jnp.where`.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.report import Patch
from jaxdoctor.rewrite.basic import Decline, patch
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.rules.concretization import _masking
from jaxdoctor.rules.concretization._need import Need, needs
from jaxdoctor.rules.fault import Fault
from jaxdoctor.source import syntax
from jaxdoctor.source.program import Program

WRONG = """
import jax, jax.numpy as jnp

jax.jit(lambda x: x[x > 0].mean())(jnp.array([-1.0, 2.0, 4.0]))
"""
RIGHT = """
import jax, jax.numpy as jnp

jax.jit(lambda x: x.mean(where=x > 0))(jnp.array([-1.0, 2.0, 4.0]))
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for need in needs(evidence, program, "mask"):
        yield need.fault(
            f"the size of `{syntax.brief(need.lookup or need.node)}` depends on the values of a traced mask",
            "keep the full shape: pass the mask to the reduction as `where=`, or fill with `jnp.where`",
            [partial(_keep_the_shape, need)],
        )


def _keep_the_shape(need: Need) -> Patch:
    if need.lookup is None:
        raise Decline("the selection is made by a library")
    imports = Imports(need.node)
    edits = _masking.masked(need, imports, need.lookup.slice, partial(_mask, need))
    return patch("keep the whole array, and apply the mask to the result", edits, imports.edits, oracle="uncompiled")


def _mask(need: Need, lookup: ast.Subscript) -> _masking.Mask:
    part = next(each for each in syntax.index_parts(lookup) if ast.unparse(each) not in (":", "..."))
    covered = len(need.fact.type.shape)
    axis, after = _masking.placed(need, lookup, part, covered)
    if covered > 1 and (axis or after):
        raise Decline("the mask merges several axes")
    return _masking.Mask(syntax.text(part), axis, after)
