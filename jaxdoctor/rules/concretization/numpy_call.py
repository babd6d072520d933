"""A traced value is given to NumPy, SciPy or another library that needs real arrays.

Use the function of the same name in `jax.numpy` or `jax.scipy`. Where there is none, call it through
`jax.pure_callback`, or outside the transformation.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.report import Patch
from jaxdoctor.rewrite.basic import patch
from jaxdoctor.rules.concretization import _host_calls, _static
from jaxdoctor.rules.concretization._need import Need, needs
from jaxdoctor.rules.fault import Fault
from jaxdoctor.source import dataflow, syntax
from jaxdoctor.source.program import Program

WRONG = """
import jax, numpy as np

jax.jit(lambda x: np.sin(x))(1.0)
"""
RIGHT = """
import jax, jax.numpy as jnp

jax.jit(lambda x: jnp.sin(x))(1.0)
"""

_TAKE_SIZES = ("zeros", "ones", "empty", "full", "eye", "arange", "linspace")


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for need in needs(evidence, program, "array"):
        if not isinstance(need.node, ast.Subscript):
            is_size = dataflow.called(need.node) in _TAKE_SIZES
            called = syntax.brief(getattr(need.node, "func", need.node))
            yield need.fault(
                f"`{called}` needs a NumPy array, but is given a traced value",
                "use a function of JAX's, call this one through `jax.pure_callback`, or move it out of the trace",
                [_static.builder(need)] * is_size + [partial(_use_jax, need)],
            )


def _use_jax(need: Need) -> Patch:
    return patch("use JAX's functions on the traced values", _host_calls.in_jax(need), oracle="uncompiled")
