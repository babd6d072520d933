"""An exponential overflows or underflows on the way to a moderate result, and the gradient is NaN.

`log(1 + exp(x))`, `log(softmax(x))` and their like pass through infinity or zero for large inputs. `jax.nn` has forms
that do not: `softplus`, `sigmoid`, `softmax`, `log_sigmoid`, `log_softmax` and `logsumexp`.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.report import Patch
from jaxdoctor.rewrite.basic import patch, replace
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.rules.autodiff._hazards import suspects
from jaxdoctor.rules.autodiff._stable_forms import stable_form
from jaxdoctor.rules.fault import Fault
from jaxdoctor.source import syntax
from jaxdoctor.source.program import Program

WRONG = """
import jax, jax.numpy as jnp

slope = jax.grad(lambda x: jnp.log(1 + jnp.exp(x)))(100.0)
"""
RIGHT = """
import jax

slope = jax.grad(lambda x: jax.nn.softplus(x))(100.0)
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for found in suspects(evidence, program):
        if found.overflowing and not (found.masked or found.singular):
            first, *others = found.overflowing
            yield Fault(
                f"the gradient is NaN, and `{syntax.brief(first)}` overflows for large inputs",
                first,
                "the NaN is likely born here",
                [*((each, "or here") for each in others), *found.story],
                notes=[
                    "The exponential becomes infinite or zero, and the derivative divides one such value by another."
                ],
                advice="use the stable form in `jax.nn`",
                severity="warning",
                patches=[partial(_stable, found.overflowing)],
            )


def _stable(operations: list[ast.expr]) -> Patch:
    edits = []
    for operation in operations:
        if form := stable_form(operation):
            imports = Imports(operation)
            new = f"{imports.spell(form[0])}({', '.join(form[1])})"
            edits += [replace(operation, new), *imports.edits]
    return patch("use the stable form in `jax.nn`", edits, oracle="gradient")
