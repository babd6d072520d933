"""A key was split for each example, but `in_axes` does not map the keys.

With `None` in `in_axes` every example gets the whole array of keys, and a draw takes only one. Map the keys along
axis 0.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.vmap_axes.facts import MappedArgument, RefusedKey
from jaxdoctor.families.vmap_axes.rules import _axes, _inputs, _keys, _mapped
from jaxdoctor.families.vmap_axes.rules._inputs import Inputs
from jaxdoctor.report import Patch
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault, innermost

WRONG = """
import jax, jax.numpy as jnp
keys = jax.random.split(jax.random.key(0), 4)
jax.vmap(lambda x, key: x + jax.random.normal(key), in_axes=(0, None))(jnp.ones(4), keys)
"""
RIGHT = WRONG.replace("(0, None)", "(0, 0)")


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for fact in evidence.of(RefusedKey):
        if (mapped := _mapped.find(fact.inputs.call, program)) is None:
            continue
        inputs = Inputs(fact.inputs, mapped)
        counts = {(size,) for size in inputs.sizes(keywords=True) if size}
        shared = (argument for argument, leaf in inputs.leaves if leaf.axis is None and not leaf.path)
        keys = [argument for argument in shared if {_keys.key_shape(argument.tree)} == counts]
        if keys and inputs.entries:
            fault = _inputs.fault(
                inputs,
                f"`{mapped.name}` gives every example all {min(counts)[0]} keys as `{inputs.name(keys[0])}`",
                "An argument whose entry in `in_axes` is `None` goes whole to each example.",
                "Map the keys along axis 0.",
                [partial(_map_keys, inputs, keys)],
            )
            yield replace(fault, labels=[*fault.labels, (innermost(program, fact.draw), "takes one key")])


def _map_keys(inputs: Inputs, keys: list[MappedArgument]) -> Patch:
    pairs = zip(inputs.entries or (), inputs.positional, strict=True)
    axes = tuple(_axes.along(0) if argument in keys else entry for entry, argument in pairs)
    return _inputs.set_in_axes(inputs, axes, "each example gets a key of its own")
