"""A loop's body takes its two parameters in the wrong order.

`scan` passes the carry and then one element, and `fori_loop` passes the index and then the carry. Both go by position,
so a body that is written the other way round, as recurrent cells often are, gets each value under the other's name.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.carry_mismatch.rules import _parameter_order
from jaxdoctor.source import syntax
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault

WRONG = """
import jax, jax.numpy as jnp
def add(row, total):
    total = total + row.sum()
    return total, None
jax.lax.scan(add, 0.0, jnp.ones((4, 3)))
"""
RIGHT = WRONG.replace("row, total", "total, row")


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for body in _parameter_order.swapped(evidence, program):
        is_scan = body.fact.construct == "scan"
        item = "one element" if is_scan else "the index"
        order = f"the carry and then {item}" if is_scan else f"{item} and then the carry"
        carry, step = body.gets_carry, body.gets_item
        yield Fault(
            f"`{syntax.brief(body.call.func)}` passes the carry as `{carry.arg}`, and {item} as `{step.arg}`",
            step,
            f"used as the carry, but gets {body.fact.item}",
            labels=[(carry, f"gets the carry, {body.fact.start}"), (body.call.func, f"passes {order}")],
            advice=f"Let the body take {order}.",
            explains_error=True,
            patches=[partial(_parameter_order.swap, body)],
        )
