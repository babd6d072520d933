"""The branches of a `cond` or `switch` return different dtypes.

Unlike `jnp.where`, `cond` promotes nothing: `0` in one branch does not match a float32 in the other, nor `0.0` a
bfloat16. Give a literal the dtype of the computed values, or widen the narrower branch. A cast the other way runs too,
but loses values. Under `shard_map`, the mesh axes that a value varies over must agree as well.
"""

from __future__ import annotations

from collections.abc import Iterator

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.rules.branch_mismatch import _branches, _mending
from jaxdoctor.rules.fault import Fault
from jaxdoctor.source.program import Program

WRONG = """
import jax, jax.numpy as jnp
x = jnp.array(2.5)
jax.lax.cond(x > 0, lambda: jnp.log(x), lambda: 0)
"""
RIGHT = """
import jax, jax.numpy as jnp
x = jnp.array(2.5)
jax.lax.cond(x > 0, lambda: jnp.log(x), lambda: 0.0)
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for branches in _branches.differing_in(evidence, program, "dtype", "varying"):
        advice = "Convert the narrower result to the other's type, inside its branch."
        yield _branches.fault(branches, _mending.options, advice)
