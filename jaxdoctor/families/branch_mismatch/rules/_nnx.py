"""Mends an NNX module that one branch leaves in another type than the rest do."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from jaxdoctor.evidence.core import ArrayType
from jaxdoctor.evidence.trees import Path, Tree, differences
from jaxdoctor.families.branch_mismatch.rules._branches import Branches
from jaxdoctor.report import Patch
from jaxdoctor.rewrite import arrays, basic
from jaxdoctor.rewrite.arrays import Arrays
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.sizes import Sizes
from jaxdoctor.source import names, placeholders, stores, syntax, transformations
from jaxdoctor.source.program import program_of
from jaxdoctor.toolkit.mismatch import remedies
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


def first_value(change: Retyped) -> ast.expr | None:
    """What `__init__` makes the variable from, where only one class has a variable of that name."""
    made = [
        value
        for store in stores.in_program(program_of(change.store))
        if store.keys[1:] == (change.name,) and syntax.name(store.function) == "__init__"
        if (value := names.assigned_value(store.node))
    ]
    return syntax.argument(made[0], 0, "value") if len(made) == 1 and isinstance(made[0], ast.Call) else None


def is_first_value_wrong(change: Retyped) -> bool:
    """It is a placeholder, and narrower than what the branch stores."""
    before, after = change.before, change.after
    is_wider = arrays.common_dtype({before.dtype, after.dtype}) == after.dtype
    is_placeholder = placeholders.fill_value(first_value(change)) is not None
    return is_placeholder and is_wider and remedies.broadcasts(before.shape, after.shape)


def keep_type(change: Retyped) -> Patch:
    before, after, dialect = change.before, change.after, change.side.facts.dialect
    first = first_value(change)
    if first and is_first_value_wrong(change) and (value := placeholders.fill_value(first)) is not None:
        speller, wanted = (
            Arrays(first, dialect, Sizes(written=partial(_constructor_sizes, first))),
            Tree("array", after),
        )
        edits = speller.cast(after.dtype) if before.shape == after.shape else speller.fill(wanted, value, before)
        return basic.patch(f"create `{change.name}` as {after}", edits, differs_by_design=True)
    is_narrower = arrays.common_dtype({before.dtype, after.dtype}) == before.dtype
    if before.shape != after.shape or not is_narrower or not isinstance(change.store, ast.Assign):
        raise Decline("the stored value would lose something")
    return basic.patch(
        f"store {before.dtype} in `{change.name}`",
        Arrays(change.store.value, dialect).cast(before.dtype),
        differs_by_design=True,
    )


def _constructor_sizes(node: ast.AST, wanted: Tree) -> dict[int, str]:
    """For each axis, the one parameter of the `__init__` around a node that every call gives that length."""
    init = syntax.function(node)
    cls = syntax.owner(init) if init else None
    if init is None or cls is None or wanted.type is None:
        return {}
    calls = [call for call in program_of(cls).nodes(ast.Call, containing=cls.name) if names.resolve(call.func) is cls]
    given = {}
    for position, name in enumerate(syntax.positional_parameters(init)[1:]):
        passed = (syntax.argument(call, position, name) for call in calls)
        given[name] = {ast.unparse(names.resolve(value)) if value else "" for value in passed}
    named = ([name for name in given if given[name] == {str(length)}] for length in wanted.type.shape)
    return {axis: found[0] for axis, found in enumerate(named) if len(found) == 1}


def create_in_init(branches: Branches, side: Side, path: Path) -> Patch:
    """For `module.name = nnx.Variable(value)` in a branch, where the module is an operand."""
    state = branches.fact.results[branches.sides.index(side)].state
    leaves = [leaf for _, leaf in ((state and state.at(path)) or Tree("None")).leaves()]
    match store := store_of(side, attribute(path)):
        case ast.Assign(targets=[ast.Attribute(ast.Name(module), name) as target], value=ast.Call(kind, [value], [])):
            operand = dict(zip(side.parameters, branches.operands, strict=False)).get(module)
            cls = names.class_of(operand) if operand else None
            init = next(iter(names.members(cls, "__init__")), None) if cls else None
            if (
                isinstance(init, ast.FunctionDef)
                and len(leaves) == 1
                and syntax.document(init).path == syntax.document(store).path
            ):
                speller = Arrays(
                    init.body[-1], side.facts.dialect, Sizes(written=partial(_constructor_sizes, init.body[-1]))
                )
                code = f"{init.args.args[0].arg}.{name} = {syntax.text(kind)}({speller.zeros(leaves[0])})"
                return basic.patch(
                    f"create `{name}` in `__init__`, and only update it in the branch",
                    basic.insert_after(init.body[-1], code),
                    speller.imports.edits,
                    basic.replace(store, f"{syntax.text(target)}[...] = {syntax.text(value)}"),
                    note="it holds zeros until that branch is first taken",
                )
    raise Decline("the variable is not plainly made on a module of the user's")
