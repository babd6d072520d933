"""A loop's body returns its carry in another dtype than it started in.

`scan`, `while_loop` and `fori_loop` promote a bare Python number, but not an array: an integer array that the body
halves comes back as floats. Start the carry in the dtype that the body returns. Casting the result back runs too, but
rounds it on every step. Under `shard_map`, the mesh axes that the carry varies over must not change either.
"""

from __future__ import annotations

from collections.abc import Iterator

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.rules.carry_mismatch import _loop, _mending
from jaxdoctor.rules.fault import Fault
from jaxdoctor.source.program import Program

WRONG = """
import jax, jax.numpy as jnp
jax.lax.fori_loop(0, 3, lambda i, x: x / 2, jnp.array([8, 4]))
"""
RIGHT = """
import jax, jax.numpy as jnp
jax.lax.fori_loop(0, 3, lambda i, x: x / 2, jnp.array([8.0, 4.0]))
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for loop in _loop.differing_in(evidence, program, "dtype", "varying"):
        advice = "Start the carry in the type that the body returns."
        yield _loop.fault(loop, _mending.options(loop), advice)
