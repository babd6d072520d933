"""A scanned, looped or mapped function uses one key for every step or example.

The function is traced once. A key that it closes over, or that it hands on unchanged in the carry, is the same each
time that it runs. Give it a key for each step or example.

It is a hint where a number is mapped over, since a sweep often wants the same draws for each setting.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.key_reuse.facts import KeyInBody
from jaxdoctor.families.key_reuse.rules import _carry, _intent, _mapped_patches
from jaxdoctor.families.key_reuse.rules._trail import Hop, is_stored_back, origin, trail
from jaxdoctor.report import Patch
from jaxdoctor.source import adapters, callees, syntax, wrappers
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault, innermost
from jaxdoctor.transforms import kind_of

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

_MAPS = ("jax.vmap", "jax.lax.map")


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for fact in evidence.of(KeyInBody):
        hops, started = trail(fact.use, program), innermost(program, fact.started_at)
        level = next((index for index, hop in enumerate(hops[:-1]) if hop.call is started), None)
        if level is None or not _is_users_own(hops[level].call):
            continue
        outer, inner, last = hops[level], _behind_adapter(hops[level + 1 :]), hops[-1]
        if inner.key is None or last.key is None or is_stored_back(last.key) or _intent.is_folded_later(last):
            continue
        carried = None if fact.from_outside else _carry.handed_on(inner.key, kind_of(fact.transformation))
        if not fact.from_outside and not carried:
            continue
        each = "example" if fact.transformation in _MAPS else "step"
        is_sweep = (
            each == "example"
            and fact.maps_numbers
            and (outer.passes_key or hops[level + 1] is not last)
            and not _is_inline(outer, last)
        )
        is_meant = is_sweep or fact.seeded or any(map(_intent.is_named_fixed, (inner.key, outer.key or inner.key)))
        yield Fault(
            f"`{syntax.brief(inner.key)}` is the same for every {each} of `{fact.transformation}`",
            inner.call,
            f"the same random numbers for each {each}",
            [(outer.call, f"runs it for each {each}"), (last.call, "used here")],
            notes=[
                f"The key comes from outside, so no {each} gets one of its own."
                if fact.from_outside
                else "The key goes back into the carry as it came."
            ],
            advice=f"Split the key, and give each {each} its own part.",
            severity="hint" if is_meant else "warning",
            patches=[partial(_carry.carry_new_key, inner, *carried)] if carried else _supply(fact, outer, inner.key),
        )


def _behind_adapter(hops: list[Hop]) -> Hop:
    """The first hop, or a later one if those before it only hand on the argument that holds the key."""
    function = syntax.function(hops[0].call)
    worker = adapters.worker(function) if function else None
    for hop in hops:
        if worker and hop.key and syntax.function(hop.call) is worker.function:
            return hop if syntax.text(syntax.root(origin(hop.key))) in worker.names.values() else hops[0]
    return hops[0]


def _is_users_own(call: ast.Call) -> bool:
    reached = callees.callee(call.func)
    return bool(
        wrappers.transformation(call) or wrappers.transformation(call.func) or (reached and reached.transformations)
    )


def _is_inline(outer: Hop, last: Hop) -> bool:
    return outer.call in syntax.ancestors(last.call)


def _supply(fact: KeyInBody, outer: Hop, key: ast.expr) -> list[Callable[[], Patch]]:
    own = partial(_mapped_patches.use_own_key, outer.call, key)
    match fact.transformation:
        case "jax.vmap":
            return [own, partial(_mapped_patches.key_for_each_example, outer)]
        case "jax.lax.fori_loop":
            return [partial(_mapped_patches.fold_in_index, outer.call, key)]
        case "jax.lax.while_loop":
            return [partial(_mapped_patches.fold_in_counter, outer.call, key)]
    return [own, partial(_mapped_patches.scan_over_keys, outer.call, key)]
