"""The caller's side: it hands the state in, and stores what comes back."""

from __future__ import annotations

import ast
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from jaxdoctor.evidence.kinds import BRANCHES, GRADIENTS
from jaxdoctor.report import Edit
from jaxdoctor.rewrite import basic, calls, containers, options
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.rewrite.threading import inside, shapes, signatures, spelling
from jaxdoctor.rewrite.threading.inside import Held
from jaxdoctor.rewrite.threading.state import State
from jaxdoctor.rewrite.threading.uses import Use
from jaxdoctor.source import names, syntax
from jaxdoctor.source.transformations import Transformation

Arrival = Literal["whole", "stacked", "last", "sum", "max", "min"]
"""What comes back: the new value, or one for each step or example, of which all, the last or a reduction is kept."""

_INITIAL_CARRY = {"scan": (1, "init"), "fori_loop": (3, "init_val"), "while_loop": (2, "init_val")}


@dataclass
class Received:
    target: str
    then: list[str] = field(default_factory=list)  # statements that follow the call
    first: list[str] = field(default_factory=list)  # and those that precede it


def receive(state: State, held: Held, arrival: Arrival, imports: Imports, call: ast.Call, taken: list[str]) -> Received:
    place = state.place
    if state.is_module:
        return Received("_")
    if not state.is_log and not state.writing and arrival in ("whole", "stacked"):
        return Received(place)
    logged = [held.name] if state.is_log and arrival == "whole" else []
    name = spelling.unused([*logged, f"new_{state.names[0]}"], syntax.scope(call), taken)
    taken.append(name)
    if state.writing:
        return Received(name, [state.set_to(name, syntax.scope(call))])
    method = "append" if held.entry else "extend"
    if arrival == "whole":
        return Received(name, [f"{place}.{method}({name})"])
    if arrival == "sum":
        # Unless a local variable stands in, the call leaves a tracer in the place.
        old = place if held.is_local else spelling.unused([f"old_{state.names[0]}"], syntax.scope(call), taken)
        saving = [] if held.is_local else [f"{old} = {place}"]
        return Received(name, [f"{place} = {old} + ({name} - {old}).sum(axis=0)"], saving)
    if arrival in ("max", "min"):
        return Received(name, [f"{place} = {name}.{arrival}(axis=0)"])
    if held.entry and not isinstance(names.resolve(held.entry), ast.Tuple | ast.List | ast.Dict):
        return Received(name, [f"{place}.extend({name})"])
    tree = imports.spell("jax.tree")
    if arrival == "last":
        return Received(name, [f"{place} = {tree}.map(lambda leaf: leaf[-1], {name})"])
    index = spelling.unused(["i", "index"], syntax.scope(call), taken)
    loop = f"for {index} in range(len({tree}.leaves({name})[0])):"
    return Received(name, [f"{loop}\n    {place}.{method}({tree}.map(lambda leaf: leaf[{index}], {name}))"])


def store(
    call: ast.Call, received: Mapping[shapes.Path, Sequence[Received]], void: Collection[shapes.Path]
) -> list[Edit]:
    """Extends the target of the call's assignment. At a `void` path the state takes the place of what was None."""
    statement = syntax.statement(call)
    assert isinstance(statement, ast.Assign)
    edits = []
    for path, group in received.items():
        part, targets = shapes.part(statement.targets[0], path), shapes.group([each.target for each in group])
        assert part is not None
        edits += [shapes.stand_in(part, targets)] if path in void else containers.pair(part, targets)
    first = [line for group in received.values() for each in group for line in each.first]
    edits += [basic.insert_before(statement, "\n".join(first))] if first else []
    then = [line for group in received.values() for each in group for line in each.then]
    return [*edits, basic.insert_after(statement, "\n".join(then))] if then else edits


def is_ignored(call: ast.Call, path: shapes.Path) -> bool:
    match syntax.statement(call):
        case ast.Assign(targets=[target]):
            return syntax.identifier(shapes.part(target, path) or call) == "_"
    return False


def declare(call: ast.Call, states: Sequence[State]) -> list[Edit]:
    """Lets the function around a call name the state, and assign it."""
    function = syntax.function(call)
    assigned = (state for state in states if not state.is_log and not state.is_module)
    lines = [line for state in assigned for line in inside.declaration(function, state)]
    imports = [edit for state in states for edit in spelling.imports_for(state.place, call)]
    return [*imports, *(inside.at_entry(function, lines) if function else ())]


def pass_to_control(control: Transformation, places: Sequence[str]) -> list[Edit]:
    """As further operands of a conditional, or paired with a loop's first carry."""
    call = control.node
    assert isinstance(call, ast.Call)
    if not places:
        return []
    if control.kind in BRANCHES:
        return [signatures.append_arguments(call, places)]
    initial = syntax.argument(call, *_INITIAL_CARRY[control.kind]) if control.kind in _INITIAL_CARRY else None
    if initial is None:
        raise Decline("the loop has no carry")
    return containers.pair(initial, shapes.group(places))


def with_operands(control: Transformation) -> list[Edit]:
    """Lets a conditional take more operands, which neither Keras's nor the older `cond(..., operand=x)` does."""
    call, operand = control.node, control.option("operand")
    if control.qualified == "keras.ops.cond":
        imports = Imports(call)
        return [basic.replace(control.callee, imports.spell("jax.lax.cond")), *imports.edits]
    if operand is None or not isinstance(call, ast.Call):
        return []
    return [calls.change_arguments(call, insert={len(call.args): syntax.text(operand)}, keywords={"operand": None})]


def inner_path(use: Use) -> shapes.Path:
    """Where the function's own result takes the state: with its auxiliary data, if a gradient expects any."""
    gradients = [applied for applied in use.layers if applied.kind in GRADIENTS]
    if len(gradients) > 1:
        raise Decline("a gradient of a gradient has no place for the state")
    return (1,) if gradients and options.literal_option(gradients[0], "has_aux") == [True] else ()


def outer_path(path: shapes.Path, layers: Sequence[Transformation]) -> shapes.Path:
    return (0, *path) if any(applied.kind == "value_and_grad" for applied in layers) else path


def configure(use: Use, added: int, out_axes: Sequence[str] = ()) -> list[Edit]:
    """Tells the wrappers of `added` more arguments, and of results with the given axes under vmap."""
    edits = []
    for number, applied in enumerate(use.layers):
        if applied.kind in GRADIENTS and out_axes and inner_path(use) == ():
            edits += options.set_options(applied, {"has_aux": "True"})
        elif applied.kind == "vmap":
            path = outer_path(inner_path(use), use.layers[:number])
            edits += _map_axes(applied, len(use.unbound), added, path, out_axes)
    return edits


def _map_axes(applied: Transformation, count: int, added: int, path: shapes.Path, out: Sequence[str]) -> list[Edit]:
    if applied.qualified.startswith("equinox."):
        raise Decline("its axes follow other rules")
    is_plain = applied.options is applied.node and not applied.is_decorator
    given = {
        name: syntax.argument(applied.options, index if is_plain else None, name) if applied.options else None
        for index, name in ((1, "in_axes"), (2, "out_axes"))
    }
    old_in, old_out = (syntax.text(node) if node else "0" for node in given.values())
    new = {}
    if added:
        listed = names.resolve(given["in_axes"]) if given["in_axes"] else None
        if isinstance(listed, ast.Tuple | ast.List):
            axes = [syntax.text(each) for each in listed.elts]
        else:
            axes = [old_in] * count
        new["in_axes"] = f"({', '.join([*axes, *['None'] * added])})"
    if out and {old_out, *out} != {"0"}:
        if path and not old_out.isdigit():
            raise Decline("`out_axes` is not plain")
        paired = f"{old_out}, {shapes.group(out)}"
        new["out_axes"] = (
            f"({shapes.spell([path], lambda at: old_out if at != path else f'({paired})' if at else paired)})"
        )
    in_order = {name: node for name, node in given.items() if node and name in new and not applied.option(name)}
    by_name = {name: value for name, value in new.items() if name not in in_order}
    edits = [basic.replace(node, new[name]) for name, node in in_order.items()]
    return [*edits, *options.set_options(applied, by_name)] if by_name else edits
