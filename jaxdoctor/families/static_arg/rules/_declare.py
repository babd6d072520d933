"""Patches that change which arguments are static."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence

from jaxdoctor import wording
from jaxdoctor.families.static_arg.rules import _boundary
from jaxdoctor.families.static_arg.rules._boundary import Boundary, CallArgument
from jaxdoctor.report import Edit, Patch
from jaxdoctor.rewrite import basic, calls, options
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.source import syntax
from jaxdoctor.source.wrappers import Transformation


def redeclare(
    at: Boundary, add: Sequence[CallArgument] = (), remove: Sequence[CallArgument] = (), also: Iterable[Edit] = ()
) -> Patch:
    steps = [f"make {listed(add)} static" if add else "", f"trace {listed(remove)}" if remove else ""]
    note = "each new static value compiles the function again" if add else ""
    edits = static_edits(at, add, remove)
    return basic.patch(", and ".join(filter(None, steps)), edits, also, oracle="uncompiled", note=note)


def static_edits(at: Boundary, add: Sequence[CallArgument] = (), remove: Sequence[CallArgument] = ()) -> list[Edit]:
    """Declarations that fit none of the parameters are dropped on the way."""
    applied = at.applied
    if applied is None or not at.takes_static or applied.is_filtered:
        raise Decline("this transformation has no static arguments")
    numbers, named = options.static_arguments(applied)
    numbering = at.numbering
    if not _boundary.infers_names(applied, at.route):
        return _as_passed(at, applied, [*(slot for slot in at.slots if slot.static and slot not in remove), *add])
    assert at.route.function is not None
    known = [arg.arg for arg in syntax.parameters(at.route.function)] + list(at.route.keywords)
    wanted = {*(numbering[n] for n in numbers if -len(numbering) <= n < len(numbering)), *named}
    wanted = (wanted | {slot.parameter for slot in add}) - {slot.parameter for slot in remove}
    if any(slot.parameter not in known for slot in add):
        raise Decline("the argument has no parameter of its own")
    ordered = [name for name in dict.fromkeys(known) if name in wanted]
    has_self = any(slot.node is at.route.receiver for slot in add)
    if not named and (numbers or has_self or applied.kind != "jit") and set(ordered) <= set(numbering):
        return options.set_static(applied, [numbering.index(name) for name in ordered], [])
    return options.set_static(applied, [], ordered)


def pass_by_position(at: Boundary, count: int) -> list[Edit]:
    """Makes every call give the transformation at least `count` positional arguments."""
    edits = []
    for sibling in _boundary.siblings(at):
        call, crossing = sibling.route.call, sibling.crossing
        missing = sibling.numbering[len(crossing.positional) : count]
        if sibling.route.function is None or len(crossing.positional) + len(missing) < count:
            raise Decline("the function has no such parameter")
        if any(name in sibling.route.keywords and not syntax.keyword(call, name) for name in missing):
            raise Decline("the keyword is bound elsewhere")
        if missing:
            given = [syntax.argument(call, None, name) or _default(sibling.route.function, name) for name in missing]
            inserted = {len(call.args): ", ".join(map(syntax.text, given))}
            edits.append(calls.change_arguments(call, insert=inserted, keywords=dict.fromkeys(missing)))
    return edits


def listed(slots: Iterable[CallArgument]) -> str:
    return wording.quoted(slot.parameter for slot in slots)


def _as_passed(at: Boundary, applied: Transformation, slots: list[CallArgument]) -> list[Edit]:
    """For a transformation that sees only how each argument is passed."""
    if applied.kind == "jit":
        positions = [slot.position for slot in slots if slot.position is not None]
        return options.set_static(applied, positions, [slot.parameter for slot in slots if slot.position is None])
    numbers = []
    for slot in slots:
        if slot.position is None and slot.parameter not in at.numbering:
            raise Decline("a keyword-only parameter has no number")
        numbers.append(at.numbering.index(slot.parameter) if slot.position is None else slot.position)
    return [*options.set_static(applied, numbers, []), *pass_by_position(at, max(numbers, default=-1) + 1)]


def _default(function: syntax.Function, parameter: str) -> ast.expr:
    backwards = zip(reversed(syntax.positional_parameters(function)), reversed(function.args.defaults), strict=False)
    default = dict(backwards).get(parameter)
    if not isinstance(default, ast.Constant):
        raise Decline("the default cannot be written at the call")
    return default
