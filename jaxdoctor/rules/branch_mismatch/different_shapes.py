"""The branches of a `cond` or `switch` return different shapes.

The code after a `cond` is compiled once, for one shape, before it is known which branch will run. Give a placeholder
the shape of the real result. Where the shapes truly differ, either pad the short one and mask what was added, or make
the choice in Python, which needs a value that is known while tracing, such as a static argument.
"""

from __future__ import annotations

from collections.abc import Iterator

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.rules.branch_mismatch import _branches, _mending
from jaxdoctor.rules.fault import Fault
from jaxdoctor.source.program import Program

WRONG = """
import jax, jax.numpy as jnp
x = jnp.arange(3.0)
jax.lax.cond(x.sum() > 0, lambda: x / x.sum(), lambda: 0.0)
"""
RIGHT = """
import jax, jax.numpy as jnp
x = jnp.arange(3.0)
jax.lax.cond(x.sum() > 0, lambda: x / x.sum(), lambda: jnp.zeros_like(x))
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for branches in _branches.differing_in(evidence, program, "shape"):
        advice = (
            "Pad the results to one shape and keep a mask of the real values, "
            "or make the choice outside the trace and pass it in as a static argument."
        )
        yield _branches.fault(branches, _mending.options, advice)
