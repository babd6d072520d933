"""Fixes for a Keras call that changes variables under a transformation: draw first, or pass the variables through."""

from __future__ import annotations

import ast
from dataclasses import replace

from jaxdoctor import wording
from jaxdoctor.report import Patch
from jaxdoctor.rewrite import basic
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.draft import Draft
from jaxdoctor.rewrite.threading import State, spelling, supply, thread_state, uses
from jaxdoctor.source import keras_layers, names, syntax
from jaxdoctor.source.program import program_of
from jaxdoctor.transforms import BRANCHES

_ASSIGNS = ("assign", "assign_add", "assign_sub")
_OTHER_METHODS = ("apply", "apply_gradients", "reset_state", "set_weights", "build", "call", "next")
_ALL_VALUES = "[variable.value for variable in {place}]"
_ASSIGN_ALL = "for {member}, {item} in zip({place}, {value}):\n    {member}.assign({item})"


def draw_beforehand(draw: ast.AST) -> Patch:
    """Moves a draw, or a call of a random layer, out of the branch that makes it."""
    branch = syntax.function(draw)
    found = uses.uses(branch) if branch else []
    control = found[0].control if len(found) == 1 else None
    if not isinstance(draw, ast.Call) or branch is None or control is None or control.kind not in BRANCHES:
        raise Decline("the call is not directly in a branch")
    if syntax.identifier(draw.func) in _ASSIGNS or not isinstance(control.node, ast.Call):
        raise Decline("an assignment must stay in its branch")
    operands = control.node.args[control.row.first_vararg :]
    given = dict(zip(found[0].unbound, operands, strict=False))
    moved = spelling.outside(syntax.text(draw), branch, control.node, given)
    if syntax.function(control.node) not in list(syntax.ancestors(branch)):
        raise Decline("the branch cannot see the caller's variables")
    name = spelling.unused(["noise" if keras_layers.is_draw(draw) else "drawn"], syntax.scope(control.node))
    edits = [basic.insert_before(syntax.statement(control.node), f"{name} = {moved}"), basic.replace(draw, name)]
    return basic.patch(f"draw before the `{control.kind}`, and use the result in the branch", edits, oracle="draws")


def thread_variables(at: ast.AST) -> Patch:
    """Threads the variables that a call changes through the transformations around it."""
    function = syntax.function(at)
    if function is None:
        raise Decline("the call is in no function")
    states = _optimized_by(at) or [_changed_by(at)]
    edits = thread_state(((function, state) for state in states), locally=False).draft.edits()
    listed = wording.quoted(state.place for state in states)
    return basic.patch(f"pass {listed} in, and assign the new values outside", edits, oracle="uncompiled")


def call_statelessly(at: ast.AST) -> Patch:
    """Calls a model with its variables as arguments, and assigns the changed ones outside the compiled function."""
    function = syntax.function(at)
    is_model = _changed_by(at).place.endswith(".non_trainable_variables")
    if not isinstance(at, ast.Call) or not isinstance(function, ast.FunctionDef) or not is_model:
        raise Decline("this is no call of a model")
    if not any(use.is_traced for use in uses.uses(function)):
        raise Decline("a helper makes the call")
    draft, model = Draft(program_of(at)), syntax.text(at.func)
    mark, state = draft.mark(function), replace(_changed_by(at), label="state")
    outputs, weights = spelling.unused(["outputs"], function), spelling.unused(["weights"], function)
    given = ", ".join([weights, state.place, *map(syntax.text, (*at.args, *at.keywords))])
    # That list cannot be assigned: the threading below puts a local variable in its place.
    call = basic.insert_before(syntax.statement(at), f"{outputs}, {state.place} = {model}.stateless_call({given})")
    trainable = _ALL_VALUES.format(place=f"{model}.trainable_variables")
    edits = supply(at, weights, trainable, [call, basic.replace(at, outputs)])
    draft.apply(edits)
    draft.apply(thread_state([(draft.function_at(mark), state)]).draft.edits())
    return basic.patch("use `stateless_call`, and assign the new state outside", draft.edits(), oracle="uncompiled")


def draws_from(store: ast.expr) -> list[ast.Call]:
    """The draws that use a lazily made SeedGenerator, by its name or through the function that makes it."""
    state, maker = State.written_by(store), syntax.function(store)
    calls = program_of(store).nodes(ast.Call, containing="random")
    draws = [(call, keras_layers.seed_of(call)) for call in calls if keras_layers.is_draw(call)]
    sources = [
        (draw, names.resolve(seed) if isinstance(seed, ast.Name) else seed, seed) for draw, seed in draws if seed
    ]
    return [draw for draw, source, seed in sources if state.mentions(seed) or maker in list(uses.run_by(source))]


def _optimized_by(call: ast.AST) -> list[State]:
    """An optimizer's step changes its own variables, and those that it is given."""
    match call:
        case ast.Call(ast.Attribute(optimizer, "apply"), [_, weights]) | ast.Call(
            ast.Attribute(optimizer, "apply_gradients"), [ast.Call(ast.Name("zip"), [_, weights])]
        ) if spelling.is_path(optimizer) and spelling.is_path(weights):
            places = (f"{syntax.text(optimizer)}.variables", syntax.text(weights))
            return [State(place, reading=_ALL_VALUES, writing=_ASSIGN_ALL) for place in places]
    return []


def _changed_by(call: ast.AST) -> State:
    if not isinstance(call, ast.Call):
        raise Decline("the change is not made by a call")
    seed = keras_layers.seed_of(call) if keras_layers.is_draw(call) else None
    if seed is not None and spelling.is_path(seed):
        return State(f"{syntax.text(seed)}.state", reading="{place}.value", writing="{place}.assign({value})")
    if isinstance(call.func, ast.Attribute) and call.func.attr in _ASSIGNS and spelling.is_path(call.func.value):
        return State(syntax.text(call.func.value), reading="{place}.value", writing="{place}.assign({value})")
    if keras_layers.keras_name(call.func) or not spelling.is_path(call.func):
        raise Decline("the state is Keras's own")
    if isinstance(call.func, ast.Attribute) and call.func.attr == "update_state":
        return State(f"{syntax.text(call.func.value)}.variables", reading=_ALL_VALUES, writing=_ASSIGN_ALL)
    if syntax.identifier(call.func) in _OTHER_METHODS:
        raise Decline("what the method changes is not known")
    return State(f"{syntax.text(call.func)}.non_trainable_variables", reading=_ALL_VALUES, writing=_ASSIGN_ALL)
