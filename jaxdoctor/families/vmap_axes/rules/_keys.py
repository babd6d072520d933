"""Gives each example a PRNG key of its own."""

from __future__ import annotations

import ast

from jaxdoctor.families.vmap_axes.facts import MappedArgument
from jaxdoctor.families.vmap_axes.rules._inputs import Inputs
from jaxdoctor.report import Patch
from jaxdoctor.rewrite import basic
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.imports import Imports, wrap_in
from jaxdoctor.source import dataflow, names, syntax


def split_key(inputs: Inputs) -> Patch:
    key = _lone_key(inputs)
    counted = (
        f"{basic.operand(written)}{each.tree.spell(leaf.path)}.shape[{leaf.axis}]"
        for each, leaf in inputs.leaves
        if each is not key and leaf.size and (written := inputs.written(each))
    )
    count, node, kind = next(counted, None), inputs.written(key), key.tree.type
    if count is None or node is None or kind is None or inputs.fact.call.depth:
        raise Decline("the arguments are not written out")
    note = "each example gets random numbers of its own"
    if len(kind.shape) == (kind.dtype == "uint32"):
        split = wrap_in(node, "jax.random.split", count)
        return basic.patch(f"split `{syntax.brief(node)}` into a key for each example", split, note=note)
    made = names.resolve(node)
    if not isinstance(made, ast.Call) or names.maker(made) != "jax.random.split" or not made.args:
        raise Decline("the keys do not come from a split")
    is_at_hand = all(dataflow.is_bound_before(name, made) for name in syntax.names_in(ast.parse(count)))
    if not is_at_hand or syntax.scope(made) is not syntax.scope(node):
        imports = Imports(node)  # the number of examples is only known here
        edit = basic.replace(node, f"{imports.spell('jax.random.split')}({basic.operand(node)}[0], {count})")
        return basic.patch("split as many keys as there are examples", edit, imports.edits, note=note)
    number = syntax.argument(made, 1, "num")
    edits = [basic.replace(number, count)] if number else basic.wrap(made.args[0], "", f", {count}")[1:]
    return basic.patch("split as many keys as there are examples", edits, note=note)


def _lone_key(inputs: Inputs) -> MappedArgument:
    """A mapped argument that is one PRNG key, or too few or too many, beside others that agree on a size."""
    for each, leaf in inputs.leaves:
        kind = leaf.tree.type
        is_key = kind is not None and (
            kind.dtype.startswith("key<") or (kind.dtype, kind.shape[-1:]) == ("uint32", (2,))
        )
        others = {other.size for owner, other in inputs.leaves if owner is not each and other.axis is not None}
        if is_key and not leaf.path and leaf.axis == 0 and len(others) == 1 and not others & {None, leaf.size}:
            return each
    raise Decline("no key is the odd one out")
