"""Turns a Python loop that a traced value controls into a `lax` loop, or into one that always runs to its end."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from jaxdoctor.families.concretization.rules import _if_else, _where
from jaxdoctor.families.concretization.rules._if_else import IfElse
from jaxdoctor.families.concretization.rules._logic import ArrayLogic
from jaxdoctor.families.concretization.rules._need import Need
from jaxdoctor.families.concretization.rules._truth_tests import exited_loop
from jaxdoctor.families.concretization.rules._where import Assignment
from jaxdoctor.report import Edit, Patch
from jaxdoctor.rewrite.basic import Decline, indent, insert_after, insert_before, patch, replace, replace_span
from jaxdoctor.source import dataflow, names, syntax

_JUMPS = ast.Break | ast.Continue | ast.Return | ast.Yield | ast.Raise


def while_loop(need: Need, loop: ast.While, truth_test: ast.stmt) -> Patch:
    logic = ArrayLogic(need, truth_test)
    return _lax_loop("while_loop", list(_as_while_loop(loop, logic)), logic)


def fori_loop(need: Need) -> Patch:
    loop = syntax.parent(need.node)
    if not isinstance(loop, ast.For) or need.is_differentiated:
        raise Decline("it is no `for` statement, or the loop would have no derivative")
    logic = ArrayLogic(need, loop)
    return _lax_loop("fori_loop", list(_as_fori_loop(loop, logic)), logic)


def _lax_loop(kind: str, edits: list[Edit], logic: ArrayLogic) -> Patch:
    note = "`jax.grad` cannot pass through it"
    return patch(f"write the loop as `lax.{kind}`", edits, logic.imports.edits, oracle="uncompiled", note=note)


def without_exits(need: Need, loop: ast.For | ast.While, truth_test: ast.If) -> Patch:
    if isinstance(loop, ast.While):
        return while_loop(need, loop, truth_test)
    logic = ArrayLogic(need, truth_test)
    edits = list(_without_exits(loop, logic))
    title, note = "run every iteration, and keep the values from the first exit", "every iteration is compiled and run"
    return patch(title, edits, logic.imports.edits, oracle="uncompiled", note=note)


def _as_while_loop(loop: ast.While, logic: ArrayLogic) -> Iterator[Edit]:
    """A `break` becomes a flag in the carry. So does a `return`, whose value is computed from the last carry."""
    exits, done = _exits(loop), names.fresh("done", loop)
    early = _early_return(exits)
    starts = (_initial_values(early, loop) if early else {}) | ({done: "False"} if exits else {})
    state = _Carry(loop, list(starts))
    tests = [] if ast.unparse(loop.test) == "True" else [logic.test(loop.test)]
    tests += [logic.jnp("logical_not", done)] if exits else []
    test = logic.jnp("logical_and", *tests) if tests[1:] else tests[0]
    keep_going, step = names.fresh("keep_going", loop), names.fresh("step", loop)
    header = [f"def {keep_going}({state.parameter}):", *state.unpacking, f"    return {test}", ""]
    flag = [*(f"{name} = {value}" for name, value in starts.items()), ""] if starts else []
    yield _new_header(loop, [*flag, *header, f"def {step}({state.parameter}):", *state.unpacking])
    yield from _flagged_body(loop, done, state.carried, (), logic) if exits else _body(loop, logic)
    yield state.closing(f"{logic.spell('lax.while_loop')}({keep_going}, {step}, {state.value})")
    if early and ast.unparse(loop.test) == "True":
        yield insert_after(loop, str(_where.assignment(early, logic)))
    elif early:
        final = _final_return(loop)
        chosen = _where.either(done, _where.assignment(early, logic), _where.assignment(final, logic), logic)
        yield replace(final, str(chosen))


def _early_return(exits: Sequence[ast.If]) -> ast.Return | None:
    if not exits or not isinstance(first := exits[0].body[-1], ast.Return):
        return None
    if any(ast.unparse(statement) != ast.unparse(first) for branch in exits for statement in branch.body):
        raise Decline("the exits do not just return one expression")
    return first


def _initial_values(result: ast.Return, loop: ast.While) -> dict[str, str]:
    """A name that only the body sets can start as a carried name that it is copied to, which must be of its type."""
    assignments = (statement for statement in loop.body if isinstance(statement, ast.Assign))
    targets = (node for store in assignments for node in ast.walk(store.targets[0]) if isinstance(node, ast.Name))
    copies = {
        value.id: target.id
        for target in targets
        if isinstance(value := names.assigned_value(target), ast.Name) and dataflow.is_bound_before(target.id, loop)
    }
    read = (name for name in dataflow.assigned(*loop.body) if name in dataflow.read(result))
    unset = [name for name in read if not dataflow.is_bound_before(name, loop)]
    if not set(unset) <= copies.keys():
        raise Decline("the result has no value before the first iteration")
    return {name: copies[name] for name in unset}


def _as_fori_loop(loop: ast.For, logic: ArrayLogic) -> Iterator[Edit]:
    match loop:
        case ast.For(target=ast.Name(id=index), iter=ast.Call(args=[_] | [_, _] as bounds)):
            if index in _read_afterwards(loop):
                raise Decline("the index is read after the loop")
        case _:
            raise Decline("the loop does not count by one")
    if _exits(loop):
        raise Decline("the loop may end early")
    state, step = _Carry(loop, []), names.fresh("step", loop)
    yield _new_header(loop, [f"def {step}({index}, {state.parameter}):", *state.unpacking])
    yield from _body(loop, logic)
    limits = ", ".join(["0", *map(syntax.text, bounds)][-2:])
    yield state.closing(f"{logic.spell('lax.fori_loop')}({limits}, {step}, {state.value})")


def _without_exits(loop: ast.For, logic: ArrayLogic) -> Iterator[Edit]:
    """Every iteration runs. Once `done` holds, the names that outlive the loop keep their values."""
    done, returns = names.fresh("done", loop), isinstance(_exits(loop)[0].body[-1], ast.Return)
    final = _where.assignment(_final_return(loop), logic) if returns else None
    count = len(final.values) if final else 0
    results = tuple(names.fresh("result" if count == 1 else f"result{n + 1}", loop) for n in range(count))
    # After a `return` nothing is read, so only a `break` has values to keep.
    kept = [] if returns else [name for name in dataflow.assigned(loop) if name in _read_afterwards(loop)]
    indices = {name: names.fresh(f"last_{name}", loop) for name in dataflow.assigned(loop.target) if name in kept}
    kept = [name for name in kept if name not in indices]
    unset = [*results, *indices.values(), *(name for name in kept if not dataflow.is_bound_before(name, loop))]
    yield insert_before(loop, f"{', '.join([done, *unset])} = {', '.join(['False', *(['0'] * len(unset))])}")
    for index, last in indices.items():
        yield insert_before(loop.body[0], f"{last} = {logic.jnp('where', done, last, index)}")
        yield insert_after(loop, f"{index} = {last}")
    yield from _flagged_body(loop, done, kept, results, logic)
    if final:
        chosen = (logic.jnp("where", done, *pair) for pair in zip(results, final.values, strict=True))
        yield replace(_final_return(loop), f"return {', '.join(chosen)}")


def _exits(loop: ast.For | ast.While) -> list[ast.If]:
    """The `if`s that leave a loop, where they are its only jumps."""
    exits = [statement for statement in loop.body if isinstance(statement, ast.If) and exited_loop(statement)]
    ends = [branch.body[-1] for branch in exits]
    if loop.orelse or any(branch.orelse for branch in exits) or len(set(map(type, ends))) > 1:
        raise Decline("the loop ends in several ways")
    inside = (node for node in ast.walk(loop) if isinstance(node, _JUMPS | ast.Expr) and node not in ends)
    if any(syntax.function(node) is syntax.function(loop) for node in inside):
        raise Decline("the loop has another jump, or an effect")
    return exits


def _flagged_body(
    loop: ast.For | ast.While, done: str, kept: Sequence[str], results: tuple[str, ...], logic: ArrayLogic
) -> Iterator[Edit]:
    frozen = () if isinstance(loop, ast.While) else kept  # a `while_loop` starts no iteration once it is done
    for statement in loop.body:
        if isinstance(statement, ast.If) and exited_loop(statement):
            yield from IfElse.at(statement, ()).replace(list(_exit(statement, done, results, logic)))
            frozen = kept
        elif isinstance(statement, ast.If) and logic.is_traced(statement.test):
            if_else = IfElse.at(statement, ())
            stores = _where.selections(if_else, logic)
            yield from if_else.replace([str(_frozen(store, done, frozen, logic)) for store in stores])
        elif set(dataflow.assigned(statement)) & set(frozen):
            yield replace(statement, str(_frozen(_where.assignment(statement, logic), done, frozen, logic)))
        else:
            yield from logic.edits([statement])


def _exit(statement: ast.If, done: str, results: tuple[str, ...], logic: ArrayLogic) -> Iterator[str]:
    *before, last = statement.body
    test = logic.test(statement.test)
    if before:
        if results:
            raise Decline("the exit does more than return")
        leaving = names.fresh("leaving", statement)
        yield f"{leaving} = {logic.jnp('where', done, 'False', test)}"
        for store in (_where.assignment(statement, logic) for statement in before):
            yield str(_where.either(leaving, store, Assignment(store.targets, store.targets), logic))
        test = leaving
    if results:
        returned = Assignment(results, _where.assignment(last, logic).values)
        yield str(_where.either(done, Assignment(results, results), returned, logic))
    yield f"{done} = {done} | {test if test.isidentifier() else f'({test})'}"


def _frozen(store: Assignment, done: str, kept: Sequence[str], logic: ArrayLogic) -> Assignment:
    if not set(store.targets) & set(kept):
        return store
    old = tuple(name if name in kept else new for name, new in zip(store.targets, store.values, strict=False))
    return _where.either(done, Assignment(store.targets, old), store, logic)


def _final_return(loop: ast.For | ast.While) -> ast.Return:
    match syntax.following(loop):
        case [ast.Return() as final]:
            return final
    raise Decline("the loop is not followed by the function's result")


def _read_afterwards(loop: ast.For) -> set[str]:
    """The names that may be read after a loop. A later loop that counts with its index gives that a new value."""
    later = (later.target for later in syntax.following(loop) if isinstance(later, ast.For))
    reused = set(dataflow.assigned(*later)) & set(dataflow.assigned(loop.target))
    return dataflow.read_after(loop) - reused - {"_"}


class _Carry:
    """The names that one iteration of a loop hands to the next."""

    def __init__(self, loop: ast.For | ast.While, flags: Sequence[str]) -> None:
        if any(map(_if_else.stores_into_object, loop.body)):
            raise Decline("the loop stores into an object")
        written = dataflow.assigned(*loop.body)
        carried = [name for name in written if dataflow.is_bound_before(name, loop)]
        if not carried or (set(written) - set(carried)) & dataflow.read_after(loop):
            raise Decline("a result has no value before the first iteration")
        self.carried = carried = [*carried, *flags]
        self._loop, self._listed = loop, ", ".join(carried)
        self.value = f"({self._listed})" if carried[1:] else self._listed
        self.parameter = names.fresh("state", loop) if carried[1:] else self._listed
        self.unpacking = [f"{_level(loop)}{self._listed} = {self.parameter}"] if carried[1:] else []

    def closing(self, call: str) -> Edit:
        return insert_after(self._loop, f"{_level(self._loop)}return {self._listed}\n\n{self._listed} = {call}")


def _level(loop: ast.For | ast.While) -> str:
    """One level of indentation, as the loop's body has it."""
    return syntax.indentation(loop.body[0]).removeprefix(syntax.indentation(loop)).expandtabs(4)


def _new_header(loop: ast.For | ast.While, lines: Sequence[str]) -> Edit:
    document = syntax.document(loop)
    if loop.body[0].lineno == loop.lineno:
        raise Decline("the body shares the loop's line")
    last = syntax.span(loop.test if isinstance(loop, ast.While) else loop.iter).end
    colon = document.position(document.text.index(":", document.offset(last)) + 1)
    code = "\n".join(_level(loop) + line.lstrip() if line.startswith(" ") else line for line in lines)
    span = document.span(syntax.span(loop).start, colon)
    return replace_span(document, span, indent(code, syntax.indentation(loop)).lstrip())


def _body(loop: ast.For | ast.While, logic: ArrayLogic) -> Iterator[Edit]:
    """Inside a `lax` loop all that is carried is traced, so the body's own tests must go too."""
    carried = set(dataflow.assigned(loop))
    for statement in loop.body:
        if isinstance(statement, ast.If) and (
            logic.is_traced(statement.test) or dataflow.read(statement.test) & carried
        ):
            if_else = IfElse.at(statement, ())
            yield from if_else.replace(_where.with_where(if_else, logic))
        else:
            yield from logic.edits([statement])
