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
from jaxdoctor.evidence.keys import KeyInBody
from jaxdoctor.report import Patch
from jaxdoctor.rules.fault import Fault, innermost
from jaxdoctor.rules.key_reuse import _intent, _mapped_patches, _patches
from jaxdoctor.rules.key_reuse._trail import Hop, is_stored_back, trail
from jaxdoctor.source import names, syntax, transformations
from jaxdoctor.source.program import Program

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
        outer, inner, last = hops[level], hops[level + 1], hops[-1]
        if inner.key is None or last.key is None or is_stored_back(last.key) or _intent.is_folded_later(last):
            continue
        if not fact.from_outside and not _is_handed_on(inner.key):
            continue
        each = "example" if fact.transformation in _MAPS else "step"
        is_sweep = (
            each == "example"
            and fact.maps_numbers
            and (outer.passes_key or inner is not last)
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
            patches=_patches_for(fact, outer, inner, inner.key),
        )


def _is_users_own(call: ast.Call) -> bool:
    reached = transformations.callee(call.func)
    return bool(
        transformations.transformation(call)
        or transformations.transformation(call.func)
        or (reached and reached.transformations)
    )


def _is_inline(outer: Hop, last: Hop) -> bool:
    return outer.call in syntax.ancestors(last.call)


def _is_handed_on(key: ast.expr) -> bool:
    """The body unpacks the key from its carry, never rebinds it, and returns it."""
    function = syntax.function(key)
    if function is None or not isinstance(key, ast.Name) or names.scope_of(key.id, key) is not function:
        return False
    bound = names.bindings(key.id, key)
    if len(bound) != 1:
        return False
    unpacked = getattr(syntax.statement(bound[0]), "value", None)
    is_given = isinstance(bound[0], ast.arg) or (
        isinstance(unpacked, ast.Name) and isinstance(names.definition(unpacked), ast.arg)
    )
    kinds = {each.kind for each in transformations.applied_to(function)}
    results = syntax.results(function)
    carries = [getattr(each, "elts", [each])[0] for each in results] if "scan" in kinds else results
    return is_given and any(
        isinstance(part, ast.Name) and part.id == key.id
        for carry in carries
        for part in getattr(carry, "elts", [carry])
    )


def _patches_for(fact: KeyInBody, outer: Hop, inner: Hop, key: ast.expr) -> list[Callable[[], Patch]]:
    if not fact.from_outside:
        return [partial(_patches.advance, inner)]
    if fact.transformation == "jax.vmap":
        return [partial(_mapped_patches.key_for_each_example, outer)]
    if fact.transformation == "jax.lax.fori_loop":
        return [partial(_mapped_patches.fold_in_index, outer.call, key)]
    return (
        []
        if fact.transformation == "jax.lax.while_loop"
        else [partial(_mapped_patches.scan_over_keys, outer.call, key)]
    )
