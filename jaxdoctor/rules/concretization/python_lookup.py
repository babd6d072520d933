"""A traced value is the index of a list, a tuple, a dict or a NumPy array.

Only a JAX array can be indexed by a value that is not known yet. Make the table one with `jnp.asarray`, and choose
among functions with `lax.switch`.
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
from jaxdoctor.source import syntax
from jaxdoctor.source.program import Program

WRONG = """
import jax, jax.numpy as jnp

prices = [2.0, 3.0]
jax.vmap(lambda i: prices[i])(jnp.array([1, 0]))
"""
RIGHT = """
import jax, jax.numpy as jnp

prices = jnp.array([2.0, 3.0])
jax.vmap(lambda i: prices[i])(jnp.array([1, 0]))
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for need in needs(evidence, program, "index", "array", "hash"):
        advice = f"keep the entries in a JAX array, choose with `lax.switch`, or {_static.ADVICE}"
        match need.node:
            case ast.Subscript(value=table) if need.slices or need.operand(table).kind == "traced":
                continue
            case ast.Subscript(value=table, ctx=ast.Store()) if need.operand(table).kind == "array":
                continue
            case ast.Subscript(value=table):
                message = f"`{syntax.brief(table)}` is not a JAX array, and is indexed by a traced value"
                yield need.fault(message, advice, _static.ordered(need, partial(_look_up_in_jax, need)))
            case _ if need.fact.demand == "hash":
                message = f"`{syntax.brief(need.node)}` uses a traced value as a key"
                yield need.fault(message, advice, [_static.builder(need)])


def _look_up_in_jax(need: Need) -> Patch:
    note = "an index that is out of range is clamped, and raises nothing"
    return patch("look the entry up in JAX", _host_calls.in_jax(need), oracle="uncompiled", note=note)
