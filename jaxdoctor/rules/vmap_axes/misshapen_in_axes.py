"""`in_axes` does not have the structure of the arguments.

`in_axes` is one axis for everything, or a tuple with an entry for each positional argument of the call. Keyword
arguments and defaults get no entry. An entry that is a container must be of the same kind as its argument, with the
same keys, so the axes of a single tuple or dict go inside a tuple of one.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from jaxdoctor import wording
from jaxdoctor.evidence.core import Evidence
from jaxdoctor.report import Patch
from jaxdoctor.rewrite import basic
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rules.fault import Fault
from jaxdoctor.rules.vmap_axes import _axes, _inputs
from jaxdoctor.rules.vmap_axes._inputs import Inputs
from jaxdoctor.source.program import Program

WRONG = """
import jax, jax.numpy as jnp
jax.vmap(lambda pair: pair[0] * pair[1], in_axes=(0, None))((jnp.ones(4), 2.0))
"""
RIGHT = """
import jax, jax.numpy as jnp
jax.vmap(lambda pair: pair[0] * pair[1], in_axes=((0, None),))((jnp.ones(4), 2.0))
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for inputs in _inputs.refused(evidence, program):
        if inputs.entries is None:
            yield _inputs.fault(
                inputs,
                _message(inputs),
                "A tuple of axes is matched with the positional arguments, and each entry with its argument.",
                "Give `in_axes` one entry for each positional argument: an axis, `None`, or a container like it.",
                _inputs.fitting_axes(inputs) if inputs.fact.arguments else [partial(_nest, inputs)],
            )


def _message(inputs: Inputs) -> str:
    axes, count = inputs.fact.in_axes, len(inputs.positional)
    if axes.kind not in ("tuple", "list"):
        return f"`in_axes` is a {axes.kind}, where a tuple with an entry for each argument is needed"
    if not inputs.fact.arguments:
        return "`in_axes` holds something other than axes and `None`"
    if len(axes.children) != count:
        entries = "1 entry" if len(axes.children) == 1 else f"{len(axes.children)} entries"
        return f"`in_axes` has {entries}, but the call passes {wording.counted(count, 'positional argument')}"
    pairs = zip(axes.children.values(), inputs.positional, strict=True)
    odd = next(argument for entry, argument in pairs if not _axes.is_prefix(entry, argument.tree))
    return f"the entry of `in_axes` for `{inputs.name(odd)}` does not have that argument's structure"


def _nest(inputs: Inputs) -> Patch:
    written = inputs.mapped.axes("in_axes")
    if written is None or inputs.fact.in_axes.kind in ("tuple", "list"):
        raise Decline("the entries themselves are wrong")
    return basic.patch("put the axes of the one argument in a tuple", basic.wrap(written, "(", ",)"))
