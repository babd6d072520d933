"""The arguments of a mapped function do not agree on the number of examples.

`vmap` maps every argument along axis 0 unless `in_axes` says otherwise, and all mapped axes must exist and have one
size. Give `None` to what all examples share, such as parameters and scalars, and give an argument whose examples lie on
another axis that axis. One PRNG key must be split into a key for each example.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from jaxdoctor import wording
from jaxdoctor.evidence.core import Evidence
from jaxdoctor.evidence.mapping import Argument
from jaxdoctor.report import Patch
from jaxdoctor.rewrite import basic, containers
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.rules.fault import Fault
from jaxdoctor.rules.vmap_axes import _axes, _inputs
from jaxdoctor.rules.vmap_axes._inputs import Inputs
from jaxdoctor.source import names, syntax
from jaxdoctor.source.program import Program

WRONG = """
import jax, jax.numpy as jnp
jax.vmap(jnp.dot)(jnp.ones((2, 3)), jnp.ones((8, 3)))
"""
RIGHT = """
import jax, jax.numpy as jnp
jax.vmap(jnp.dot, in_axes=(None, 0))(jnp.ones((2, 3)), jnp.ones((8, 3)))
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for inputs in _inputs.refused(evidence, program):
        sizes = inputs.sizes(keywords=False)
        is_idle = not inputs.keywords and all(entry.kind == "None" for entry in inputs.entries or ())
        if inputs.entries and (len(sizes) > 1 or None in sizes or is_idle):
            key = _inputs.lone_key(inputs)
            yield _inputs.fault(
                inputs,
                _message(inputs),
                "Example i is made of entry i of every mapped axis, so these axes must all have one size.",
                "Set `in_axes` to the axis that holds the examples in each argument, and to `None` for a shared one.",
                [
                    *([partial(_inputs.split_key, inputs, key)] if key else []),
                    partial(_share_variables, inputs),
                    *_inputs.fitting_axes(inputs),
                ],
            )


def _share_variables(inputs: Inputs) -> Patch:
    """An NNX module whose parameters are stacked may hold other kinds of variable that are not."""
    axes, imports = [], Imports(inputs.mapped.applied.node)
    written = getattr(inputs.mapped.axes("in_axes"), "elts", None)
    for index, (entry, argument) in enumerate(zip(inputs.entries or (), inputs.positional, strict=True)):
        if shared := _unstacked(argument) if entry.axis == 0 else []:
            place = inputs.mapped.applied.node
            kinds = (kind if names.bindings(kind, place) else imports.spell(f"flax.nnx.{kind}") for kind in shared)
            listed = "".join(f"{kind}: None, " for kind in kinds)
            axes.append(f"{imports.spell('flax.nnx.StateAxes')}({{{listed}...: 0}})")
        else:
            axes.append(syntax.text(written[index]) if written else _axes.spell(entry))
    if not inputs.mapped.applied.qualified.startswith("flax.nnx.") or not any(map(_unstacked, inputs.positional)):
        raise Decline("no module is stacked in part")
    edits = inputs.mapped.set_axes("in_axes", containers.spell_tuple(axes))
    return basic.patch("map only the variables that are stacked", imports.edits, edits)


def _unstacked(argument: Argument) -> list[str]:
    sizes = {shape[:1] for kind, shape in argument.variables if kind == "Param"}
    is_stacked = len(sizes) == 1 and () not in sizes
    return sorted({kind for kind, shape in argument.variables if is_stacked and shape[:1] not in sizes})


def _message(inputs: Inputs) -> str:
    mapped = [(each, leaf) for each, leaf in inputs.leaves if leaf.axis is not None]
    names = [f"`{inputs.name(each)}{each.tree.spell(leaf.path)}`" for each, leaf in mapped]
    if not mapped:
        return f"`{inputs.mapped.name}` is given no argument to map"
    for name, (_, leaf) in zip(names, mapped, strict=True):
        if leaf.size is None:
            lacking = wording.with_article(leaf.tree)
            return f"`{inputs.mapped.name}` maps {name} along axis {leaf.axis}, which {lacking} does not have"
    sizes = [leaf.size for _, leaf in mapped]
    other = max(index for index, size in enumerate(sizes) if size != sizes[0])
    return f"`{inputs.mapped.name}` finds {sizes[0]} examples in {names[0]} but {sizes[other]} in {names[other]}"
