"""A loop's body returns its carry as another pytree than it started as.

The containers, keys and static fields must be the same at both ends: a list is not a tuple, and `None` cannot become
an array. Put every entry that the body returns into the first carry. Where `None` marks the first step, start from the
value that the first step would give.
"""

from __future__ import annotations

from collections.abc import Iterator

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.rules.carry_mismatch import _loop, _mending
from jaxdoctor.rules.fault import Fault
from jaxdoctor.source.program import Program

WRONG = """
import jax, jax.numpy as jnp
jax.lax.fori_loop(0, 3, lambda i, s: {"x": s["x"] * 2, "last": i}, {"x": 1.0})
"""
RIGHT = """
import jax, jax.numpy as jnp
jax.lax.fori_loop(0, 3, lambda i, s: {"x": s["x"] * 2, "last": i}, {"x": 1.0, "last": 0})
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for loop in _loop.differing_in(evidence, program, "structure", "static"):
        advice = (
            "Give the first carry the containers and entries that the body returns, and keep what changes in arrays."
        )
        yield _loop.fault(loop, _mending.options(loop), advice)
