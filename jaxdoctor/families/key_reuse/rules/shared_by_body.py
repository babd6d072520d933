"""A scanned, looped or mapped function uses one key for every step or example.

The function is traced once. A key that it closes over, or that it hands on unchanged in the carry, is the same each
time that it runs. Give it a key for each step or example.

It is a hint where a number is mapped over, since a sweep often wants the same draws for each setting, and where a
loss is only evaluated.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.key_reuse.facts import KeyInBody
from jaxdoctor.families.key_reuse.rules import _carry, _evaluation, _intent, _mapped_patches
from jaxdoctor.families.key_reuse.rules._call_chain import KeyCall, call_chain, is_stored_back, source_key
from jaxdoctor.report import Patch
from jaxdoctor.source import adapters, callees, syntax, wrappers
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault, innermost
from jaxdoctor.transforms import TABLE, kind_of

WRONG = """
import jax

key = jax.random.key(0)
end, _ = jax.lax.scan(lambda x, _: (x + jax.random.normal(key), None), 0.0, length=5)
"""

RIGHT = """
import jax

keys = jax.random.split(jax.random.key(0), 5)
end, _ = jax.lax.scan(lambda x, key: (x + jax.random.normal(key), None), 0.0, keys)
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for fact in evidence.of(KeyInBody):
        chain, started = call_chain(fact.use, program), innermost(program, fact.started_at)
        level = next((index for index, link in enumerate(chain[:-1]) if link.call is started), None)
        if level is None or not _is_users_own(chain[level].call):
            continue
        outer, inner, last = chain[level], _behind_adapter(chain[level + 1 :]), chain[-1]
        if inner.key is None or last.key is None or is_stored_back(last.key) or _intent.is_folded_later(last):
            continue
        carried = None if fact.from_outside else _carry.handed_on(inner.key, kind_of(fact.transformation))
        if not fact.from_outside and not carried:
            continue
        unit = "step" if TABLE[kind_of(fact.transformation)].initial_carry else "example"
        is_sweep = (
            unit == "example"
            and fact.maps_numbers
            and (outer.passes_key or chain[level + 1] is not last)
            and not _is_inline(outer, last)
        )
        is_meant = is_sweep or fact.seeded or any(_evaluation.evaluates_loss(link.call) for link in (outer, inner))
        yield Fault(
            f"`{syntax.brief(inner.key)}` is the same for every {unit} of `{fact.transformation}`",
            inner.call,
            f"the same random numbers for each {unit}",
            [(outer.call, f"runs it for each {unit}"), (last.call, "used here")],
            notes=[
                f"The key comes from outside, so no {unit} gets one of its own."
                if fact.from_outside
                else "The key goes back into the carry as it came."
            ],
            advice=f"Split the key, and give each {unit} its own part.",
            severity="hint" if is_meant else "warning",
            patches=[partial(_carry.carry_new_key, inner, *carried)] if carried else _supply(fact, outer, inner.key),
        )


def _behind_adapter(chain: list[KeyCall]) -> KeyCall:
    """The first link, or a later one if those before it only hand on the argument that holds the key."""
    function = syntax.function(chain[0].call)
    worker = adapters.worker(function) if function else None
    for link in chain:
        if worker and link.key and syntax.function(link.call) is worker.function:
            return link if syntax.text(syntax.root(source_key(link.key))) in worker.names.values() else chain[0]
    return chain[0]


def _is_users_own(call: ast.Call) -> bool:
    reached = callees.callee(call.func)
    return bool(
        wrappers.transformation(call) or wrappers.transformation(call.func) or (reached and reached.transformations)
    )


def _is_inline(outer: KeyCall, last: KeyCall) -> bool:
    return outer.call in syntax.ancestors(last.call)


def _supply(fact: KeyInBody, outer: KeyCall, key: ast.expr) -> list[Callable[[], Patch]]:
    own = partial(_mapped_patches.use_own_key, outer.call, key)
    match fact.transformation:
        case "jax.vmap":
            return [own, partial(_mapped_patches.key_for_each_example, outer)]
        case "jax.lax.fori_loop":
            return [partial(_mapped_patches.fold_in_index, outer.call, key)]
        case "jax.lax.while_loop":
            return [partial(_mapped_patches.fold_in_counter, outer.call, key)]
    return [own, partial(_mapped_patches.scan_over_keys, outer.call, key)]
