"""An array is used after a compiled function was allowed to take its memory.

A donated argument is deleted by the call, under every name that it has: `best = params` keeps nothing. Copy what must
outlive the call, go on with the call's result, or stop donating that argument.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from functools import partial

from jaxdoctor.evidence.buffers import DeletedBuffer
from jaxdoctor.evidence.core import Evidence
from jaxdoctor.report import Edit, Patch
from jaxdoctor.rewrite import basic, options
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.rules.fault import Fault, innermost
from jaxdoctor.rules.in_place import _donations
from jaxdoctor.rules.in_place._donations import Donation
from jaxdoctor.source import syntax
from jaxdoctor.source.program import Program

WRONG = """
import jax, jax.numpy as jnp
step = jax.jit(lambda x: x + 1, donate_argnums=0)
first = x = jnp.zeros(3)
x = step(x)
change = x - first
"""
RIGHT = """
import jax, jax.numpy as jnp
step = jax.jit(lambda x: x + 1, donate_argnums=0)
x = jnp.zeros(3)
first = jnp.copy(x)
x = step(x)
change = x - first
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for fact in evidence.of(DeletedBuffer):
        use = innermost(program, fact.stack)
        holders = [(node, text) for site, text in fact.holders if (node := program.node(site))]
        if use is None or (found := _donations.culprit(use, holders, twice=fact.twice)) is None:
            continue
        donation, dead, alias = found
        call, given = donation.call, syntax.brief(donation.argument)
        function = syntax.brief(call.func)
        message = f"`{dead}` is used after `{function}` was given its memory"
        yield Fault(
            f"`{function}` is given the buffer of `{given}`, which it donates, a second time"
            if fact.twice
            else message,
            alias or call,
            label=f"not a copy: it shares the buffers of `{given}`" if alias else f"donates `{given}`",
            labels=[
                (call, f"donates `{given}`"),
                (None if fact.twice else use, f"`{dead}` is deleted by now"),
                (syntax.parent(donation.option), "donation is asked for here"),
            ],
            notes=["A donated argument is deleted by the call, under every name that it has."],
            advice="Copy the array before the call, go on with the call's result, or stop donating it.",
            explains_error=True,
            patches=list(
                _patches(donation, alias, is_reused=not fact.twice and call in (use, *(n for n, _ in holders)))
            ),
        )


def _patches(donation: Donation, alias: ast.expr | None, *, is_reused: bool) -> Iterator[Callable[[], Patch]]:
    if alias is not None:
        yield partial(_copy, alias, exact=True)
    else:
        yield from [partial(_go_on_with_result, donation)] if is_reused or _is_dropped(donation.call) else []
    exact = alias is not None  # otherwise the author may have meant to use the result, not the old value
    yield partial(_stop_donating, donation, exact=exact)
    yield from [partial(_copy, donation.argument, exact=exact)] if alias is None else []


def _is_dropped(call: ast.Call) -> bool:
    return isinstance(syntax.parent(call), ast.Expr)


def _copy(node: ast.expr, *, exact: bool) -> Patch:
    imports = Imports(node)
    opening = f"{imports.spell('jax.tree.map')}({imports.spell('jax.numpy.copy')}, "
    edits = [*basic.wrap(node, opening, ")"), *imports.edits]
    note = "the copy takes memory of its own"
    return basic.patch(f"copy `{syntax.brief(node)}`", edits, oracle="uncompiled" if exact else "none", note=note)


def _go_on_with_result(donation: Donation) -> Patch:
    call, statement, given = donation.call, syntax.statement(donation.call), syntax.text(donation.argument)
    if not isinstance(syntax.root(donation.argument), ast.Name):
        raise Decline("the argument cannot be assigned to")
    edits: list[Edit] = basic.wrap(call, f"{given} = ", "")[:1]
    if not _is_dropped(call):
        targets = statement.targets[0] if isinstance(statement, ast.Assign) and statement.value is call else None
        results = [each for each in getattr(targets, "elts", [targets]) if isinstance(each, ast.Name)]
        successors = results if len(results) == 1 else [each for each in results if given in each.id]
        loop = syntax.enclosing(call, ast.For) or syntax.enclosing(call, ast.While)
        read = {node.id for node in ast.walk(loop or call) if isinstance(node, ast.Name) and node not in results}
        if loop is None or len(successors) != 1 or successors[0].id in read:
            raise Decline("each result is put to its own use")
        edits = [basic.insert_after(statement, f"{given} = {successors[0].id}")]
    return basic.patch(f"go on with the result as `{given}`", edits)


def _stop_donating(donation: Donation, *, exact: bool) -> Patch:
    keyword = syntax.parent(donation.option)
    name = keyword.arg if isinstance(keyword, ast.keyword) and keyword.arg else ""
    kept = (
        []
        if name == "donate"
        else [each for each in options.literal_option(donation.applied, name) if each != donation.key]
    )
    return basic.patch(
        f"stop donating `{syntax.brief(donation.argument)}`",
        options.set_options(donation.applied, {name: options.spell_option(kept)}),
        oracle="uncompiled" if exact else "none",
        note="the call then needs memory for both the argument and the result",
    )
