"""A loop's body returns its carry in another shape than it started in.

Often the carry starts as a scalar and the body broadcasts it: start it in the full shape. If a column meets a vector
in the body, the result is a square that nobody meant, and the column is the fault. A carry cannot grow: make room for
all steps at the start, or collect the entries as the outputs of `scan`.
"""

from __future__ import annotations

from collections.abc import Iterator

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.rules.carry_mismatch import _loop, _mending
from jaxdoctor.rules.fault import Fault
from jaxdoctor.source.program import Program

WRONG = """
import jax, jax.numpy as jnp
jax.lax.scan(lambda total, row: (total + row, None), 0.0, jnp.ones((4, 3)))
"""
RIGHT = """
import jax, jax.numpy as jnp
jax.lax.scan(lambda total, row: (total + row, None), jnp.zeros(3), jnp.ones((4, 3)))
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for loop in _loop.differing_in(evidence, program, "shape"):
        advice = (
            "Start the carry in the shape that the body returns. "
            "To collect results, write them into an array of full length, or return them as the outputs of `scan`."
        )
        yield _loop.fault(loop, _mending.options(loop), advice)
