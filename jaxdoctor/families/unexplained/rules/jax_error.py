"""JAX raised an error whose cause no other rule finds.

The hint gives what is certain: the innermost line of the user's own code, the shapes of the arrays on it, and the
transformations that were tracing it. The traceback is shown in full.
"""

from __future__ import annotations

from collections.abc import Iterator

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.unexplained.facts import JaxError
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault, innermost

WRONG = """
import jax, jax.numpy as jnp

jax.jit(lambda weights, x: weights @ x)(jnp.ones((2, 3)), jnp.ones(4))
"""

RIGHT = """
import jax, jax.numpy as jnp

jax.jit(lambda weights, x: weights @ x)(jnp.ones((2, 3)), jnp.ones(3))
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    failure = evidence.failure
    for fact in evidence.of(JaxError):
        if failure and (at := innermost(program, failure.stack)):
            around = ", inside ".join(f"`{name}`" for name in reversed(failure.transformations[: fact.depth]))
            yield Fault(
                f"JAX raised `{failure.kind}` here, and no rule finds its cause",
                at,
                f"traced by {around}" if around else "not under any transformation",
                table=fact.arrays,
                advice=f"Compare the {'shapes' if fact.arrays else 'arguments'} on this line with the error's message.",
                severity="hint",
            )
