"""`tree.map` draws from one key for every leaf.

Leaves of one shape get the very same noise, and smaller ones get the start of it. Split the key into a tree of the same
structure, and map over both.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.key_reuse.facts import KeyReuse
from jaxdoctor.families.key_reuse.rules._mapped_patches import key_for_each_leaf
from jaxdoctor.families.key_reuse.rules._repeats import repeat
from jaxdoctor.source import syntax
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault

WRONG = """
import jax, jax.numpy as jnp

key = jax.random.key(0)
weights = {"left": jnp.zeros(3), "right": jnp.zeros(3)}
noisy = jax.tree.map(lambda w: w + jax.random.normal(key, w.shape), weights)
"""

RIGHT = """
import jax, jax.numpy as jnp

weights = {"left": jnp.zeros(3), "right": jnp.zeros(3)}
keys = dict(zip(weights, jax.random.split(jax.random.key(0))))
noisy = jax.tree.map(lambda w, key: w + jax.random.normal(key, w.shape), weights, keys)
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for reuse in evidence.of(KeyReuse):
        found = repeat(reuse, program)
        if found is not None and found.loop is None and len(found.chain) > 1:
            yield Fault(
                f"`{syntax.brief(found.key)}` is the same for every leaf",
                found.chain[1].call,
                "the same random numbers for each",
                [(found.chain[0].call.func, "calls it once for each leaf"), (found.chain[-1].call, "used here")],
                notes=["Leaves of one shape get identical numbers, so their noise is fully correlated."],
                advice="Split the key into a tree of the same structure, and map over both.",
                severity="hint" if found.is_meant else "warning",
                patches=[partial(key_for_each_leaf, found.chain[0].call, found.key)],
            )
