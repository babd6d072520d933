"""A slice has made one mapped argument shorter than the others.

All mapped arguments need one entry for each example. `x[1:]`, `x[:-1]` and their like drop some, so the others must
lose as many, or the slice must go. No `in_axes` fixes that: an argument that is not mapped goes whole to every example.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from jaxdoctor import wording
from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.vmap_axes.rules import _inputs
from jaxdoctor.families.vmap_axes.rules._inputs import Inputs
from jaxdoctor.report import Patch
from jaxdoctor.rewrite import basic
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.source import origins, syntax
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault

WRONG = """
import jax, jax.numpy as jnp
x, y = jnp.arange(4.0), jnp.ones(4)
jax.vmap(jnp.multiply)(x[1:], y)
"""
RIGHT = WRONG.replace("x[1:]", "x")


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for inputs in _inputs.refused(evidence, program):
        sizes = inputs.sizes(keywords=True)
        if inputs.entries is None or None in sizes or len(sizes) != 2:
            continue
        short, full = sorted(size or 0 for size in sizes)
        trails = [
            origins.trail(written, argument.tree, leaf.path) if (written := inputs.written(argument)) else None
            for argument, leaf in inputs.leaves
            if leaf.size == short
        ]
        cuts = [trail.origin for trail in trails if trail and not trail.rest and _dropped(trail.origin) == full - short]
        if len(cuts) == len(trails) and all(leaf.axis in (0, None) for _, leaf in inputs.leaves):
            yield _inputs.fault(
                inputs,
                f"`{syntax.brief(cuts[0])}` leaves {wording.counted(short, 'example')}, where another argument of"
                f" `{inputs.mapped.name}` has {full}",
                "Example i is made of entry i of every mapped axis, so these axes must all have one size.",
                "Keep every entry, or drop from the other arguments the entries that have no partner.",
                [partial(_keep_all, trails, cuts), partial(_cut_the_others, inputs, full, cuts)],
                at=cuts[0],
            )


def _cut(node: ast.expr) -> ast.Slice | None:
    first = syntax.index_parts(node)[0] if isinstance(node, ast.Subscript) else None
    return first if isinstance(first, ast.Slice) and first.step is None else None


def _dropped(node: ast.expr) -> int | None:
    """How many entries of the first axis a slice such as `[1:]` or `[1:-1]` drops."""
    if (cut := _cut(node)) is None:
        return None
    front, back = (ast.unparse(bound) if bound else blank for bound, blank in ((cut.lower, "0"), (cut.upper, "-0")))
    return int(front) - int(back) if front.isdigit() and back[0] == "-" and back[1:].isdigit() else None


def _keep_all(trails: list[origins.Trail | None], cuts: list[ast.expr]) -> Patch:
    if len(cuts) > 1 or any(trail and trail.editable is not trail.origin for trail in trails):
        raise Decline("the slice is meant: there are several, or other code reads it")
    lookup, cut = cuts[0], _cut(cuts[0])
    assert isinstance(lookup, ast.Subscript) and cut is not None
    edit = basic.replace(lookup, syntax.text(lookup.value)) if cut is lookup.slice else basic.replace(cut, ":")
    return basic.patch(f"keep all of `{syntax.brief(lookup.value)}`", edit)


def _cut_the_others(inputs: Inputs, full: int, cuts: list[ast.expr]) -> Patch:
    spelled = {syntax.text(cut) for cut in map(_cut, cuts) if cut}
    longer = [None if leaf.path else inputs.written(argument) for argument, leaf in inputs.leaves if leaf.size == full]
    if len(spelled) != 1 or None in longer:
        raise Decline("which entries to drop is the author's choice")
    cut = spelled.pop()
    edits = [basic.replace(node, f"{basic.operand(node)}[{cut}]") for node in longer if node]
    note = "the same entries are dropped from all"
    return basic.patch(f"take `[{cut}]` of the other arguments too", edits, note=note)
