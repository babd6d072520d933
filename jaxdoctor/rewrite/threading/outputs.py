"""Threads written state out through every transformation above its stores."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from jaxdoctor.report import Edit
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.draft import Draft, FunctionMark
from jaxdoctor.rewrite.threading import (
    boundary,
    inputs,
    loops,
    outside,
    prepare,
    recorded_result,
    signatures,
    spelling,
    uses,
)
from jaxdoctor.rewrite.threading.state import State
from jaxdoctor.rewrite.threading.uses import Use
from jaxdoctor.source import names, syntax
from jaxdoctor.source.program import program_of
from jaxdoctor.source.wrappers import Transformation
from jaxdoctor.transforms import BRANCHES, GRADIENTS

_MOST_STEPS = 60
_MOST_STATES = 24
# Names for the lambdas that become functions.
_ROLES = {"cond": ["if_true", "if_false"], "switch": ["branch"], "while_loop": ["keep_going", "body"]}

Written = dict[syntax.Function, list[State | None]]
"""The state that each function writes, itself or through helpers. None is state that it has no name for."""


@dataclass
class Threaded:
    draft: Draft
    functions: list[FunctionMark] = field(default_factory=list)  # those that now take and return state, innermost first
    states: list[State] = field(default_factory=list)  # as the outermost caller spells them
    is_guess: bool = False  # a value under a map is kept for every example, which the author may not have meant


def thread_state(writes: Iterable[tuple[syntax.Function, State]], *, locally: bool = True) -> Threaded:
    """Each write is a function, and state that it changes. Without `locally`, no local variable stands in for any."""
    writes = list(writes)
    done = Threaded(Draft(program_of(writes[0][0])))
    draft = done.draft
    pending = [(draft.mark(function), state) for function, state in writes]
    for mark in dict.fromkeys(mark for mark, _ in pending if mark[2] is ast.Lambda):
        named = _give_name(draft, mark)
        pending = [(named if other == mark else other, state) for other, state in pending]
    for _ in range(_MOST_STEPS):
        finished = [draft.function_at(mark) for mark in done.functions]
        written, traced = _propagate([(draft.function_at(mark), state) for mark, state in pending], finished)
        if not traced:
            if not finished:
                raise Decline("no transformation was found above the store")
            return done
        step, parts = _next_step(*_innermost(traced, written), locally)
        if step.stored:
            done.functions += [draft.mark(part.function) for part in parts if part.function in written]
            done.states = list(dict.fromkeys(state for _, state in step.stored))
            done.is_guess |= step.is_guess
            pending += [(draft.mark(caller), state) for call, state in step.stored if (caller := syntax.function(call))]
        if step.edits:
            draft.apply(step.edits)
    raise Decline("the calls form a cycle")


def _give_name(draft: Draft, mark: FunctionMark) -> FunctionMark:
    """Turns a lambda that writes state into a `def`, which a mark can follow through the later steps."""
    function = draft.function_at(mark)
    if not isinstance(function, ast.Lambda) or prepare.hoisted(function):
        raise Decline("the lambda lies too deep")
    definition, mention = prepare.as_def(function, ["compute"])
    draft.apply([definition, mention])
    document = draft.at(definition.span.origin)
    made = (node for node in document.nodes if isinstance(node, ast.FunctionDef)) if document else ()
    return draft.mark(next(node for node in made if node.lineno == definition.span.line))


def _propagate(
    writes: list[tuple[syntax.Function, State | None]], finished: Sequence[ast.AST]
) -> tuple[Written, list[Use]]:
    """Follows plain calls upwards, and finds the transformations at which they end."""
    written: Written = {}
    known: dict[syntax.Function, list[Use]] = {}
    traced = []
    for function, state in writes:
        states, state = written.setdefault(function, []), state and state.for_all_members(function)
        if function in finished or state in states:
            continue
        if len(states) > _MOST_STATES:
            raise Decline("the calls form a cycle")
        states.append(state)
        if function not in known:
            known[function] = uses.uses(function)
        for use in known[function]:
            try:
                there = state and _lifted(state, use)
            except spelling.MadeInside:
                continue
            except Decline:
                there = None
            if use.is_traced:
                traced.append(use)
            elif caller := syntax.function(use.whole):  # a function that is handed on is taken to run there
                writes.append((caller, there))
    return written, traced


def _lifted(state: State, use: Use) -> State:
    given = uses.bound_to(use, syntax.call_of(use.whole))
    return replace(state, place=spelling.outside(state.place, use.function, use.whole, given))


def _innermost(traced: Sequence[Use], written: Written) -> tuple[Use, list[State]]:
    """A transformation with no other below it, and the state that crosses it."""
    functions = {use.function for use in traced}
    lowest = (use for use in traced if not any(functions & set(uses.below(own)[1:]) for own in _functions(use)))
    use = next(lowest, traced[0])
    uses.require_known(use)
    together = [other for other in traced if other == use or (use.control and other.control == use.control)]
    states: dict[tuple[str, str], State] = {}
    for part in dict.fromkeys(together):
        for state in written[part.function]:
            if state is None:
                raise Decline("the state has no name outside the transformation")
            try:
                there = _lifted(state, part) if use.control else state
            except spelling.MadeInside:
                continue
            key = ast.unparse(there.node), there.reading
            states[key] = replace(there, is_log=there.is_log and states.get(key, there).is_log)
    # A container that is threaded whole takes its entries along.
    whole = [state for (place, _), state in states.items() if not any(place.startswith(f"{p}[") for p, _ in states)]
    return use, whole


def _functions(use: Use) -> list[syntax.Function]:
    targets = use.control.targets if use.control else [use.reference]
    return [reached.function for target in targets if (reached := uses.denoted(target))]


def _next_step(use: Use, states: Sequence[State], locally: bool) -> tuple[boundary.BoundaryEdits, list[Use]]:
    """A preparation while any is left, and then the threading itself, with the uses that it changes."""
    control = use.control
    if locally and (step := recorded_result.record_outside(use.function, states)):
        return step, [use]
    if edits := next(filter(None, _preparations(use, states, locally)), None):
        return boundary.BoundaryEdits(edits), []
    targets = control.targets if control else ()
    parts = [uses.use_at(target, reached) for target in targets if (reached := uses.denoted(target))] or [use]
    return boundary.cross(parts, states, locally=locally), parts


def _preparations(use: Use, states: Sequence[State], locally: bool) -> Iterator[list[Edit]]:
    if use.control:
        yield outside.with_operands(use.control)
        yield from (_own_function(target, use.control, states) for target in use.control.targets)
        if use.control.kind == "fori_loop" and any(state.is_log for state in states):
            yield loops.as_scan(use)
    elif not all(state.is_module and use.takes(state.root) for state in states):
        yield prepare.add_forwarder(use)
        yield _own_wrapped_function(use, states, locally)
    for function in _functions(use):
        yield from (inputs.to_helpers(state, function) for state in states if state.is_module)


def _own_wrapped_function(use: Use, states: Sequence[State], locally: bool) -> list[Edit]:
    """Makes sure that the wrapped function's signature concerns nobody else."""
    function = use.function
    if use.is_decorated:
        return []
    if use.reference is function and isinstance(function, ast.Lambda):
        is_gradient = use.layers[0].kind in GRADIENTS
        return prepare.as_def(function, ["objective" if is_gradient else "compute"])
    if use.is_direct and isinstance(function, ast.FunctionDef) and not function.decorator_list:
        others = [other for other in uses.uses(function) if other.reference is not use.reference]
        is_plain = all(not other.is_traced and syntax.call_of(other.reference) and other.is_direct for other in others)
        cls = syntax.owner(function)  # after `self.f = jit(self.f)`, the method has no other name
        is_hidden = cls is not None and isinstance(names.members(cls, function.name)[0], ast.Attribute)
        if (is_hidden or prepare.is_private(function, function.name)) and is_plain and len(others) < 2:
            return []
        if locally and all(state.is_only_in(function) and state.mentions(function) for state in states):
            return prepare.split(use)
    bare = replace(use, layers=(), partials=())
    parameters, arguments = signatures.forwarding(bare, signatures.untraced_defaults(bare))
    return prepare.adapter(use.reference, parameters, arguments, prepare.returns_value(bare))


def _own_function(target: ast.AST, control: Transformation, states: Sequence[State]) -> list[Edit]:
    """Makes a loop's or a conditional's function a plain `def` that nothing else uses."""
    if isinstance(target, ast.Lambda):
        is_idle = not any(state.mentions(callee) for state in states for callee in uses.below(target))
        if control.kind in BRANCHES and is_idle and signatures.takes_positionally(target):
            return []
        roles = _ROLES.get(control.kind, ["body"])
        return prepare.as_def(target, [roles[min(control.targets.index(target), len(roles) - 1)]])
    use = uses.use_at(target, reached) if (reached := uses.denoted(target)) else None
    if use and _is_exclusive(use) and all(_is_shared(state, use) for state in states):
        return []
    count = len(getattr(control.node, "args", ())) - (control.row.first_vararg or 0)
    parameters: list[str] = []
    for name in control.row.parameters or (["x"] if count == 1 else [f"x{i}" for i in range(count)]):
        parameters.append(spelling.unused([name], target, [*parameters, *(state.root for state in states)]))
    return prepare.adapter(target, parameters, parameters, returns=True)


def _is_exclusive(use: Use) -> bool:
    function = use.function
    is_plain = isinstance(function, ast.FunctionDef) and not function.decorator_list and use.is_direct
    return is_plain and signatures.takes_positionally(function) and uses.references(function) == [use.reference]


def _is_shared(state: State, use: Use) -> bool:
    """The function spells the state as the code that uses it does."""
    try:
        return _lifted(state, use) == state and not (state.is_module and use.reached.bound)
    except Decline:
        return False
