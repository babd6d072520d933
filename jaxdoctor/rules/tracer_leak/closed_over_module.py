"""A Flax module changes inside a transformation that it was not passed to.

Flax carries a module's updates, and its new parameters, out of a transformation only when the module goes through
Flax's own form of it: `nnx.jit`, `nnx.scan`, `nn.scan` and the like, with the module as an argument.
"""

from __future__ import annotations

from collections.abc import Iterator

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.evidence.kinds import kind_of
from jaxdoctor.evidence.state import ForeignMutation
from jaxdoctor.rules.fault import Fault, innermost
from jaxdoctor.rules.tracer_leak import _patches, _telling
from jaxdoctor.source.program import Program

WRONG = """
import jax.numpy as jnp
from flax import nnx

norm = nnx.BatchNorm(2, rngs=nnx.Rngs(0))
nnx.jit(lambda x: norm(x))(jnp.ones((4, 2)))
"""

RIGHT = """
import jax.numpy as jnp
from flax import nnx

norm = nnx.BatchNorm(2, rngs=nnx.Rngs(0))
nnx.jit(lambda norm, x: norm(x))(norm, jnp.ones((4, 2)))
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for fact in evidence.of(ForeignMutation):
        at = innermost(program, fact.stack)
        if at is None:
            continue
        transformation = fact.origin.transformation
        kind = kind_of(transformation)
        if fact.library == "nnx":
            message = f"a module's {fact.what} is updated inside `{kind}`, but the module is not one of its arguments"
            advice = f"Use `nnx.{kind}`, and pass the module as an argument or in the carry."
        else:
            message = f"a module's {fact.what} is made or changed inside `{transformation}`, which Flax does not see"
            advice = "Use Flax's lifted form, such as `nn.scan` or `nn.cond`, or call the module once beforehand."
        yield Fault(
            message,
            at,
            "changes the module",
            _telling.traced_here(fact.origin, program),
            notes=[
                "A transformation carries out only what is returned, so the module would be left with a placeholder."
            ],
            advice=advice,
            explains_error=True,
            patches=_patches.for_foreign_mutation(fact, program),
        )
