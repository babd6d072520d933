"""A loop uses the same key on every iteration.

Nothing advances a key but your own code. A step that is given the same key each time sees the same noise, the same
dropout mask or the same batch. So does one that keeps the key in its state and returns it unchanged. Keep one half of a
split for the next iteration, or fold the number of the iteration into the key.

It is a hint where the same numbers may be wanted: in a sweep over settings, a timing, or an evaluation, which runs a
loss with no gradient or stands beside the training and does not feed it.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.key_reuse.facts import KeyReuse
from jaxdoctor.families.key_reuse.rules import _patches, _returned_key
from jaxdoctor.families.key_reuse.rules._call_chain import is_local
from jaxdoctor.families.key_reuse.rules._repeats import repeat
from jaxdoctor.report import Patch
from jaxdoctor.source import syntax
from jaxdoctor.source.prng import random_function
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault

WRONG = """
import jax

key, position = jax.random.key(0), 0.0
for step in range(5):
    position = position + jax.random.normal(key)
"""

RIGHT = """
import jax

key, position = jax.random.key(0), 0.0
for step in range(5):
    key, subkey = jax.random.split(key)
    position = position + jax.random.normal(subkey)
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for reuse in evidence.of(KeyReuse):
        found = repeat(reuse, program)
        if found is None:
            yield from filter(
                None, (_returned_key.fault(use, program) for use in reuse.uses if use.repeated and use.handed_back)
            )
        if found is None or found.loop is None:
            continue
        outer, inner = found.chain[0], found.chain[-1]
        keeper = next((link for link in found.chain if link.passes_key), outer)
        spelled = syntax.brief(found.key)
        draw = program.node(found.use.draw) if found.use.draw else None
        patches: list[Callable[[], Patch]] = [
            partial(_patches.fold_in_index, outer, found.loop),
            partial(_patches.pass_key, outer, found.loop),
        ]
        is_lost_on_return = keeper is not outer and isinstance(found.key, ast.Name) and is_local(found.key)
        if not is_lost_on_return and not (isinstance(found.key, ast.Name) and found.loop.binds(found.key)):
            patches.insert(0, partial(_patches.advance, keeper))
        is_split = random_function(keeper.call) == "split"
        yield Fault(
            f"`{spelled}` is split on every iteration, and never replaced"
            if is_split
            else f"`{spelled}` is the same on every iteration of the loop",
            keeper.call,
            "the same parts each time" if is_split else "the same random numbers each time",
            [(outer.call, "called on every iteration"), (draw or inner.call, "used here")],
            notes=["A key always gives the same bits, and using it does not change it."],
            advice="Keep one half of a split for the next iteration, or fold the number of the iteration into the key.",
            severity="hint" if found.is_meant else "warning",
            patches=patches,
        )
