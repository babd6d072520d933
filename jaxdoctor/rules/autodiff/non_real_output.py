"""The differentiated function returns no real number.

An integer or boolean result has no derivative, a complex one needs `holomorphic=True`, and `None` or a dict is no
value at all. Differentiate a real loss, and return the rest with `has_aux=True`.
"""

from __future__ import annotations

from collections.abc import Iterator

from jaxdoctor.evidence.autodiff import UnfitOutput
from jaxdoctor.evidence.core import Evidence
from jaxdoctor.rules.autodiff._derivative import taken
from jaxdoctor.rules.fault import Fault
from jaxdoctor.source.program import Program

WRONG = """
import jax, jax.numpy as jnp

jax.grad(lambda x: (x > 0).sum())(jnp.ones(3))
"""
RIGHT = """
import jax, jax.numpy as jnp

jax.grad(lambda x: jax.nn.sigmoid(x).sum())(jnp.ones(3))
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for fact in evidence.of(UnfitOutput):
        is_unreal = fact.problem == "dtype" or (fact.problem == "container" and fact.container not in ("tuple", "list"))
        if is_unreal and (derivative := taken(fact.derivative, program)):
            given = str(fact.type or ("None" if fact.container == "NoneType" else f"a `{fact.container}`"))
            yield Fault(
                f"`{derivative.name}` needs a real number, but {derivative.subject} returns {given}",
                next(iter(derivative.results), derivative.function or derivative.place),
                f"returns {given}",
                [(derivative.place, "differentiated here")],
                advice=_advice(fact),
                explains_error=True,
            )


def _advice(fact: UnfitOutput) -> str:
    if fact.type is None:
        return "return the loss itself, and anything else beside it with `has_aux=True`"
    if "complex" in fact.type.dtype:
        return "return the real part or the magnitude, or pass `holomorphic=True` with complex inputs"
    return "differentiate a smooth stand-in, such as a sigmoid or a softmax: a cast to float would give a zero gradient"
