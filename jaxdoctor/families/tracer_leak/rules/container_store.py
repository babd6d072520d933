"""A traced value is put into a list or dict that outlives the transformation.

The container receives a placeholder, once for each trace, and not the value of each call or loop step. Return the
value and store it outside; for logging alone, `jax.debug.callback` hands Python the real values.
"""

from __future__ import annotations

from collections.abc import Iterator

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.tracer_leak.rules import _messages
from jaxdoctor.source import syntax
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault

WRONG = """
import jax

losses = []

def loss(w):
    value = (w - 3.0) ** 2
    losses.append(value)
    return value

slope = jax.grad(loss)(0.0)
"""

RIGHT = """
import jax

losses = []

def loss(w):
    return (w - 3.0) ** 2

value, slope = jax.value_and_grad(loss)(0.0)
losses.append(value)
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    return _messages.store_faults(
        "container", lambda store: f"put into `{syntax.brief(store.place)}`", evidence, program
    )
