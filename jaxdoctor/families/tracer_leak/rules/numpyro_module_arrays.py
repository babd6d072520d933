"""NumPyro 0.19.0 to 0.20.1 leaks the plain arrays of an NNX module. The fault is the library's.

`random_nnx_module` keeps whatever is not a parameter in a site that all of a sampler's traces share. NumPyro 0.21.0
mends it. On older versions, keep such constants as tuples.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.tracer_leak.edits import numpyro_state
from jaxdoctor.families.tracer_leak.facts import NumpyroModuleArrays
from jaxdoctor.source import stores, syntax
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault

NEEDS = "numpyro==0.20.1"

_EXAMPLE = """
import jax, jax.numpy as jnp, numpyro, numpyro.distributions as dist
from flax import nnx
from numpyro.contrib.module import random_nnx_module
from numpyro.infer import MCMC, NUTS

class Net(nnx.Module):
    def __init__(self):
        self.offset = {offset}
        self.out = nnx.Linear(1, 1, rngs=nnx.Rngs(0))
    def __call__(self, x):
        return self.out(x - jnp.asarray(self.offset))

prior_net = Net()

def model(x):
    net = random_nnx_module("net", prior_net, prior=dist.Normal())
    numpyro.sample("y", dist.Normal(numpyro.deterministic("fit", net(x))), obs=x)

MCMC(NUTS(model), num_warmup=2, num_samples=2, progress_bar=False).run(jax.random.key(0), jnp.ones(1))
"""
WRONG = _EXAMPLE.format(offset="jnp.array([0.5])")
RIGHT = _EXAMPLE.format(offset="(0.5,)")


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for fact in evidence.of(NumpyroModuleArrays):
        wanted = {(step.owner, step.key) for step in fact.arrays}
        arrays = [
            store.node
            for store in stores.in_program(program)
            if (cls := syntax.owner(store.function)) and (cls.name, store.keys[-1]) in wanted
        ]
        name = f"{fact.arrays[0].owner}.{fact.arrays[0].key}"
        yield Fault(
            f"NumPyro {fact.version} leaks a tracer through the plain array `{name}`",
            arrays[0] if arrays else fact.call,
            "not a parameter, so NumPyro keeps it between traces",
            [*((other, "so is this") for other in arrays[1:]), (fact.call, "given to NumPyro here")],
            notes=["The fault is NumPyro's, not this code's. It is in 0.19.0 to 0.20.1, and 0.21.0 mends it."],
            advice="Upgrade NumPyro to 0.21.0 or later, or keep the constants as tuples.",
            explains_error=True,
            patches=[partial(numpyro_state.arrays_as_tuples, arrays)],
        )
