"""The result of a step that differentiates holds NaN, and no operation stands out as its source.

Often the steps are too large, and the values have run off to infinity; or the function's own value is NaN. With
`jax.debug_nans` JAX stops at the first operation that gives one.
"""

from __future__ import annotations

from collections.abc import Iterator

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.autodiff.rules._hazards import nan_candidates
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault

WRONG = """
import jax, jax.numpy as jnp

slope = jax.grad(lambda x: jnp.log(x) ** 2)(-1.0)
"""
RIGHT = """
import jax, jax.numpy as jnp

slope = jax.grad(lambda x: jnp.log(x) ** 2)(2.0)
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for found in nan_candidates(evidence, program):
        if not (found.has_gaps or found.masked or found.singular or found.overflowing):
            yield Fault(
                f"{found.result} holds NaN after `{found.derivative.name}`",
                found.derivative.place,
                "differentiated here",
                advice="try smaller steps, or run the cell under `with jax.debug_nans():` to stop at the first NaN",
                severity="hint",
            )
