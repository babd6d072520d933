"""The branches of a `cond` or `switch` return different pytrees.

All branches must return the same containers with the same keys and lengths: `None` does not match an array, nor a list
a tuple. A static field is part of the structure, so it cannot depend on the branch either. Fill in what one branch
lacks, and keep anything that is chosen at run time in an array.
"""

from __future__ import annotations

from collections.abc import Iterator

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.rules.branch_mismatch import _branches, _mending
from jaxdoctor.rules.fault import Fault
from jaxdoctor.source.program import Program

WRONG = """
import jax, jax.numpy as jnp
x = jnp.array(2.0)
jax.lax.cond(x > 1, lambda: {"loss": x, "excess": x - 1}, lambda: {"loss": x})
"""
RIGHT = """
import jax, jax.numpy as jnp
x = jnp.array(2.0)
jax.lax.cond(x > 1, lambda: {"loss": x, "excess": x - 1}, lambda: {"loss": x, "excess": 0.0})
"""
_ADVICE = {
    "structure": "Return the same containers from every branch, with zeros where a branch has nothing to give.",
    "pullback": "No two pullbacks have one structure: call it inside its branch, and return the arrays.",
    "static": "Keep what the branch decides in an array, as a code or a flag, and decode it afterwards.",
}


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for branches in _branches.differing_in(evidence, program, "structure", "static"):
        first = branches.differences[0]
        cause = "pullback" if any(side.is_pullback(first.path) for side in branches.sides) else first.aspect
        yield _branches.fault(branches, _mending.options, _ADVICE[cause])
