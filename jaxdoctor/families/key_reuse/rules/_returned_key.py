"""A compiled step draws from a key among its arguments, and returns that key as it came."""

from __future__ import annotations

import ast
from functools import partial

from jaxdoctor.families.key_reuse.facts import KeyUse
from jaxdoctor.families.key_reuse.rules import _carry
from jaxdoctor.families.key_reuse.rules._call_chain import KeyCall
from jaxdoctor.report import Patch
from jaxdoctor.rewrite import basic, keys
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.source import adapters, callees, dataflow, loops, names, prng, syntax, transformations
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
    takers = next(filter(None, (_uses(function, field) for function in searched)), [])
    key = takers[0].key if takers else None
    return Fault(
        f"{f'`{syntax.brief(key)}`' if key else 'a key'} is the same on every call of `{syntax.brief(call.func)}`",
        takers[0].call if takers else call,
        "the same random numbers each time",
        [(call, "is given its own result on every iteration")],
        notes=["The function returns the key as it came, and using a key does not change it."],
        advice="Split the key and return one half in its place, or fold the number of the step into it.",
        severity="warning",
        patches=[partial(_fold_in_step, takers, functions[0]), partial(_return_new_key, takers)] if takers else [],
    )


def _uses(function: syntax.Function, field: int | str) -> list[KeyCall]:
    """The calls that are given the key. It is known by its field, or else as the only key among the arguments."""
    found = []
    for node in (node for part in syntax.body(function) for node in ast.walk(part) if isinstance(node, ast.expr)):
        root = syntax.root(node)
        call = _consumer(node) if isinstance(root, ast.Name) and _is_received(root, function) else None
        if call and (syntax.last_key(node) == field if isinstance(field, str) else prng.is_key(node)):
            found.append(KeyCall(call, node))
    is_one_key = len({syntax.text(taker.key) for taker in found if taker.key}) == 1
    return sorted(found, key=lambda taker: syntax.span(taker.call).start) if is_one_key else []


def _is_received(name: ast.Name, function: syntax.Function) -> bool:
    """It is an argument, or was unpacked from one."""
    binding = names.definition(name)
    given = dataflow.given_to(binding) if isinstance(binding, ast.Name) else None
    if isinstance(given, ast.Name):
        binding = names.definition(given)
    return isinstance(binding, ast.arg) and syntax.function(binding) is function


def _consumer(key: ast.expr) -> ast.Call | None:
    """The call that takes the key, unless it only builds the next state."""
    above = next(above for above in syntax.ancestors(key) if not isinstance(above, ast.keyword | ast.Dict))
    if not isinstance(above, ast.Call) or above.func is key or isinstance(names.resolve(above.func), ast.ClassDef):
        return None
    return None if dataflow.called(above) in ("replace", "_replace", "dict") else above


def _fold_in_step(takers: list[KeyCall], step: syntax.Function) -> Patch:
    """Flax's train state counts the calls of its `apply_gradients`."""
    fields = [taker.key for taker in takers if isinstance(taker.key, ast.Attribute)]
    state = syntax.text(fields[0].value) if fields else ""
    calls = (node for node in ast.walk(step) if isinstance(node, ast.Call))
    if all(syntax.text(call.func) != f"{state}.apply_gradients" for call in calls):
        raise Decline("the state does not count its steps")
    edits = (keys.fold_into(key, f"{state}.step") for key in fields)
    return basic.patch(f"fold `{state}.step` into the key", *edits, oracle="draws")


def _return_new_key(takers: list[KeyCall]) -> Patch:
    holder = _carry.returned_in(takers[0].key) if len(takers) == 1 and takers[0].key else None
    if holder is None:
        raise Decline("the result is not built here")
    return _carry.carry_new_key(takers[0], *holder, title="return a new key")
