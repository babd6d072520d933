"""Fixes an NNX module that one branch leaves in another type than the rest do."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from jaxdoctor.evidence.core import ArrayType
from jaxdoctor.evidence.trees import Path, differences
from jaxdoctor.families.branch_mismatch.rules._branches import Branches
from jaxdoctor.report import Patch
from jaxdoctor.rewrite import arrays, basic
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.source import names, placeholders, stores, syntax, transformations
from jaxdoctor.source.program import program_of
from jaxdoctor.toolkit.mismatch import retyping
from jaxdoctor.toolkit.mismatch.sides import Side


@dataclass(frozen=True)
class Retyped:
    name: str  # of the attribute that holds the variable
    side: Side
    store: ast.Assign | ast.AugAssign
    before: ArrayType
    after: ArrayType


def retyped(branches: Branches) -> Iterator[Retyped]:
    """The variables that one branch stores a new shape or dtype in, and no other branch stores anything in."""
    states = [result.state for result in branches.fact.results if result.state]
    for difference in differences(states) if states else ():
        name = attribute(difference.path)
        typed = [(side, part.type) for side, part in zip(branches.sides, difference.parts, strict=True) if part.type]
        found = [(side, store, kind) for side, kind in typed if (store := store_of(side, name))]
        if len(found) == 1 and len(typed) > 1:
            side, store, after = found[0]
            yield Retyped(name, side, store, next(kind for other, kind in typed if other is not side), after)


def attribute(path: Path) -> str:
    return next((key for key in reversed(path) if isinstance(key, str)), "")


def store_of(side: Side, name: str) -> ast.Assign | ast.AugAssign | None:
    """`m.name = ...`, `m.name.value = ...` or `m.name[...] = ...`, in the branch or a function that it calls."""
    for function in transformations.reachable(side.function) if side.function else ():
        for store in stores.in_function(function):
            statement = syntax.statement(store.node)
            if name in store.keys[1:][-2:] and isinstance(statement, ast.Assign | ast.AugAssign):
                return statement
    return None


def initial_value(change: Retyped) -> ast.expr | None:
    """What `__init__` makes the variable from, where only one class has a variable of that name."""
    made = [
        value
        for store in stores.in_program(program_of(change.store))
        if store.keys[1:] == (change.name,) and syntax.name(store.function) == "__init__"
        if (value := names.assigned_value(store.node))
    ]
    return syntax.argument(made[0], 0, "value") if len(made) == 1 and isinstance(made[0], ast.Call) else None


def is_initial_value_wrong(change: Retyped) -> bool:
    """It is a placeholder, and narrower than what the branch stores."""
    before, after = change.before, change.after
    is_wider = arrays.common_dtype({before.dtype, after.dtype}) == after.dtype
    is_placeholder = placeholders.fill_value(initial_value(change)) is not None
    return is_placeholder and is_wider and retyping.broadcasts(before.shape, after.shape)


def keep_type(change: Retyped) -> Patch:
    """Widens the dtype of the initial value, or else that of the stored one."""
    before, after, first = change.before, change.after, initial_value(change)
    is_narrower = arrays.common_dtype({before.dtype, after.dtype}) == before.dtype
    if before.shape != after.shape:
        raise Decline("nothing in `__init__` is known to give the shape")
    if first and is_initial_value_wrong(change):
        title, node, dtype = f"create `{change.name}` as {after}", first, after.dtype
    elif is_narrower and isinstance(change.store, ast.Assign):
        title, node, dtype = f"store {before.dtype} in `{change.name}`", change.store.value, before.dtype
    else:
        raise Decline("the stored value would lose something")
    return basic.patch(title, arrays.Arrays(node, change.side.facts.dialect).cast(dtype), differs_by_design=True)
