"""Every shard of a `shard_map` or `pmap` draws from the same key.

A key that is not split over the devices is copied to each of them, so all shards get the same noise or the same dropout
mask. Fold the index of the shard into the key.

It is a hint on one device, where the results are still right.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.key_reuse.facts import KeyOnShards
from jaxdoctor.families.key_reuse.rules._call_chain import KeyCall, call_chain
from jaxdoctor.report import Patch
from jaxdoctor.rewrite import basic, keys, options
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.source import syntax, transformations
from jaxdoctor.source.program import Program
from jaxdoctor.source.wrappers import Transformation
from jaxdoctor.toolkit.fault import Fault

_EXAMPLE = """
import jax, jax.numpy as jnp
from jax.sharding import Mesh, PartitionSpec as P

def blur(key, x):
    return x + jax.random.normal({key}, x.shape)

mesh = Mesh(jax.devices(), "rows")
sharded = jax.shard_map(blur, mesh=mesh, in_specs=(P(), P("rows")), out_specs=P("rows"))
blurred = jax.jit(sharded)(jax.random.key(0), jnp.zeros(4 * mesh.size))
"""
WRONG = _EXAMPLE.format(key="key")
RIGHT = _EXAMPLE.format(key='jax.random.fold_in(key, jax.lax.axis_index("rows"))')


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for fact in evidence.of(KeyOnShards):
        if not (chain := call_chain(fact.use, program)):
            continue
        maps = {link: transformations.applied_to(syntax.function(link.call), "shard_map", "pmap") for link in chain}
        link = next((link for link in chain if maps[link]), chain[-1])
        mapping = next(iter(maps[link]), None)
        yield Fault(
            f"{f'`{syntax.brief(link.key)}`' if link.key else 'a key'} is the same on every shard",
            link.call,
            "the same random numbers on each device",
            [(mapping.node if mapping else None, "copies the key to each device"), (chain[-1].call, "used here")],
            notes=["A key always gives the same bits, on whichever device."],
            advice="Fold `jax.lax.axis_index` of the mapped axis into the key.",
            severity="warning" if fact.shards > 1 else "hint",
            patches=[partial(_fold_in_shard, link, mapping, fact.axes)] if mapping else [],
        )


def _fold_in_shard(link: KeyCall, mapping: Transformation, axes: tuple[str, ...]) -> Patch:
    if link.key is None or not link.passes_key:
        raise Decline("the mapped function does not pass the key")
    imports = Imports(link.call)
    index, edits = keys.map_index(mapping, options.spell_option(axes), imports)
    edits += [*imports.edits, *keys.fold_into(link.key, index)]
    return basic.patch("fold the index of the shard into the key", edits, oracle="draws")
