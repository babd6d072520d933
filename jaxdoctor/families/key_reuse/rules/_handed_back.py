"""A compiled step draws from a key among its arguments, and returns that key as it came."""

from __future__ import annotations

import ast
from functools import partial

from jaxdoctor.families.key_reuse.facts import KeyUse
from jaxdoctor.families.key_reuse.rules import _carry, _intent
from jaxdoctor.families.key_reuse.rules._trail import KEY_LIKE, Hop
from jaxdoctor.report import Patch
from jaxdoctor.rewrite import basic
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.imports import wrap_in
from jaxdoctor.source import adapters, callees, dataflow, loops, names, syntax, transformations
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault, innermost


def fault(use: KeyUse, program: Program) -> Fault | None:
    call = innermost(program, use.stack)
    if not isinstance(call, ast.Call) or not loops.assigned_by(syntax.statement(call)) & syntax.names_in(call):
        return None  # the result is not fed to the next call
    reached = callees.callee(call.func)
    functions = transformations.reachable(adapters.worker(reached.function).function) if reached else []
    field = use.argument[-1]
    # Without a field's name, a key in a helper cannot be told from any other.
    searched = functions if isinstance(field, str) else functions[:1]
    hops = next(filter(None, (_uses(function, field) for function in searched)), [])
    key = hops[0].key if hops else None
    return Fault(
        f"{f'`{syntax.brief(key)}`' if key else 'a key'} is the same on every call of `{syntax.brief(call.func)}`",
        hops[0].call if hops else call,
        "the same random numbers each time",
        [(call, "is given its own result on every turn")],
        notes=["The function returns the key as it came, and using a key does not change it."],
        advice="Split the key and return one half in its place, or fold the number of the step into it.",
        severity="hint" if _intent.is_named_fixed(key or call) else "warning",
        patches=[partial(_fold_in_step, hops, functions[0]), partial(_return_new_key, hops)] if hops else [],
    )


def _uses(function: syntax.Function, field: int | str) -> list[Hop]:
    """The calls that are given the key. It is known by its field, or else as the only key among the arguments."""
    found = []
    for node in (each for part in syntax.body(function) for each in ast.walk(part) if isinstance(each, ast.expr)):
        name, root = syntax.last_key(node), syntax.root(node)
        is_key = name == field if isinstance(field, str) else KEY_LIKE.search(name)
        if is_key and isinstance(root, ast.Name) and _is_received(root, function) and (call := _consumer(node)):
            found.append(Hop(call, node))
    is_one_key = len({syntax.text(hop.key) for hop in found if hop.key}) == 1
    return sorted(found, key=lambda hop: syntax.span(hop.call).start) if is_one_key else []


def _is_received(name: ast.Name, function: syntax.Function) -> bool:
    """It is an argument, or was unpacked from one."""
    binding = names.definition(name)
    given = dataflow.given_to(binding) if isinstance(binding, ast.Name) else None
    if isinstance(given, ast.Name):
        binding = names.definition(given)
    return isinstance(binding, ast.arg) and syntax.function(binding) is function


def _consumer(key: ast.expr) -> ast.Call | None:
    """The call that takes the key, unless it only builds the next state."""
    above = next(each for each in syntax.ancestors(key) if not isinstance(each, ast.keyword | ast.Dict))
    if not isinstance(above, ast.Call) or above.func is key or isinstance(names.resolve(above.func), ast.ClassDef):
        return None
    return None if dataflow.called(above) in ("replace", "_replace", "dict") else above


def _fold_in_step(hops: list[Hop], step: syntax.Function) -> Patch:
    """Flax's train state counts the calls of its `apply_gradients`."""
    keys = [hop.key for hop in hops if isinstance(hop.key, ast.Attribute)]
    state = syntax.text(keys[0].value) if keys else ""
    calls = (each for each in ast.walk(step) if isinstance(each, ast.Call))
    if all(syntax.text(each.func) != f"{state}.apply_gradients" for each in calls):
        raise Decline("the state does not count its steps")
    edits = (wrap_in(key, "jax.random.fold_in", f"{state}.step") for key in keys)
    return basic.patch(f"fold `{state}.step` into the key", *edits, oracle="draws")


def _return_new_key(hops: list[Hop]) -> Patch:
    holder = _carry.returned_in(hops[0].key) if len(hops) == 1 and hops[0].key else None
    if holder is None:
        raise Decline("the result is not built here")
    return _carry.carry_new_key(hops[0], *holder, title="return a new key")
