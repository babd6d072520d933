"""A clip's lower bound is above its upper one.

JAX raises nothing, and every element becomes the upper bound.
"""

import ast
from functools import partial

from jaxdoctor.rewrite import basic
from jaxdoctor.source import syntax
from jaxdoctor.toolkit.fault import Fault, innermost

from ..facts import SwappedBounds

WRONG = """
import jax.numpy as jnp
jnp.clip(jnp.arange(3.0), 1, 0)
"""
RIGHT = """
import jax.numpy as jnp
jnp.clip(jnp.arange(3.0), 0, 1)
"""


def check(evidence, program):
    for fact in evidence.of(SwappedBounds):
        if call := innermost(program, fact.stack):
            yield Fault(
                f"the lower bound {fact.low} is above the upper bound {fact.high}",
                call,
                advice="Give the lower bound first.",
                severity="warning",
                patches=[partial(_swap, call)],
            )


def _swap(call):
    if not isinstance(call, ast.Call) or len(call.args) != 3:
        raise basic.Decline("the bounds are not written out in the call")
    _, low, high = call.args
    edits = basic.replace(low, syntax.text(high)), basic.replace(high, syntax.text(low))
    return basic.patch("swap the bounds", *edits, oracle="varies")
