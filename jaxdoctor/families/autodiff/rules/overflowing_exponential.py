"""An exponential overflows or underflows on the way to a moderate result, and the gradient is NaN.

`log(1 + exp(x))`, `log(softmax(x))` and their like pass through infinity or zero for large inputs. `jax.nn` has forms
that do not: `softplus`, `sigmoid`, `softmax`, `log_sigmoid`, `log_softmax` and `logsumexp`.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.autodiff.rules._hazards import nan_candidates
from jaxdoctor.families.autodiff.rules._stable_forms import is_log_of_probability, stable_form
from jaxdoctor.report import Patch
from jaxdoctor.rewrite.basic import patch, replace
from jaxdoctor.rewrite.imports import Imports, wrap_in
from jaxdoctor.source import syntax
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault

_FLOOR = "1e-7"

WRONG = """
import jax, jax.numpy as jnp

slope = jax.grad(lambda x: jnp.log(1 + jnp.exp(x)))(100.0)
"""
RIGHT = """
import jax

slope = jax.grad(lambda x: jax.nn.softplus(x))(100.0)
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for found in nan_candidates(evidence, program):
        if found.overflowing and not (found.masked or found.singular):
            first, *others = found.overflowing
            how = (
                "meets a probability that rounds to zero"
                if is_log_of_probability(first)
                else "overflows for large inputs"
            )
            yield Fault(
                f"the gradient is NaN, and `{syntax.brief(first)}` {how}",
                first,
                "the NaN is likely born here",
                [*((operation, "or here") for operation in others), *found.labels],
                notes=[
                    "The exponential becomes infinite or zero, and the derivative divides one such value by another."
                ],
                advice="use the stable form in `jax.nn`",
                severity="warning",
                patches=[partial(_stable, found.overflowing)],
            )


def _stable(operations: list[ast.expr]) -> Patch:
    edits, is_exact = [], True
    for operation in (operation for operation in operations if not set(syntax.ancestors(operation)) & set(operations)):
        imports = Imports(operation)
        if form := stable_form(operation):
            edits += [replace(operation, f"{imports.spell(form[0])}({', '.join(form[1])})"), *imports.edits]
        elif isinstance(operation, ast.Call):  # the logits are in another function
            edits, is_exact = [*edits, *wrap_in(operation.args[0], "jax.numpy.maximum", _FLOOR)], False
    if is_exact:
        return patch("use the stable form in `jax.nn`", edits, oracle="gradient")
    note = "a probability below that gets no gradient; `jax.nn.log_sigmoid` or `log_softmax` of the logits keeps it"
    return patch(f"take the logarithm of at least {_FLOOR}", edits, note=note, differs_by_design=True)
