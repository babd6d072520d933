"""A static declaration misses the argument that it is meant for.

It names another parameter, or none at all. Numbers count from 0, after the arguments that a `partial` has filled, and
names must match exactly, one to a string. The usual cause is `self`, which is position 0 for a decorated method and
under Flax's `nn.remat` and `nn.jit`, and has no position once a method is bound.
"""

from __future__ import annotations

import ast
import difflib
import itertools
import re
from collections.abc import Iterator
from functools import partial

from jaxdoctor import wording
from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.static_arg.rules import _boundary, _declare, _from_source, _values
from jaxdoctor.families.static_arg.rules._boundary import Boundary, CallArgument
from jaxdoctor.report import Patch
from jaxdoctor.rewrite import basic, options
from jaxdoctor.source import callees, dataflow, routes, shapes, syntax, usage, wrappers
from jaxdoctor.source.program import Program
from jaxdoctor.source.wrappers import Transformation
from jaxdoctor.toolkit.fault import Fault

WRONG = """
from functools import partial
import jax, jax.numpy as jnp

@partial(jax.checkpoint, static_argnums=(0,))
def layer(x, clip):
    return jnp.clip(x, 0, 1) if clip else x

y = layer(jnp.ones(3), True)
"""
RIGHT = WRONG.replace("(0,)", "(1,)")
_TAKE_TRACERS = ("fold_in", "key", "PRNGKey", "cond", "switch", "select")


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for failed in _boundary.failures(evidence, program, "declaration", "position"):
        wrapped = [failed.node, *getattr(failed.node, "decorator_list", ())]
        candidates = [*map(wrappers.transformation, wrapped), *(at.applied for at in failed.boundaries)]
        yield from filter(None, (_names_no_parameter(applied) for applied in candidates if applied))
    for failed in _boundary.failures(evidence, program, "unhashable", "untraceable"):
        for at in failed.boundaries:
            meant = _must_be_static(at)
            wrong = [slot for slot in at.slots if slot.static and _is_plainly_data(at, slot)]
            if not wrong and not at.kind.startswith("custom") and failed.refusal.complaint == "untraceable":
                wrong = list(dict.fromkeys(slot for needed in meant for slot in _displaced(at, needed)))
            if wrong and meant:
                yield _names_another(at, meant, wrong)
    for failed in _boundary.failures(evidence, program, "concrete", "unhashable"):
        for at, slot in failed.traced_from(failed.needed):
            if _could_be_static(slot) and (fault := _off_target(at, slot)):
                yield fault


def _off_target(at: Boundary, needed: CallArgument) -> Fault | None:
    """Python needed a traced argument. That is a miscount only if something else was declared in its place."""
    meant = list(dict.fromkeys((*_must_be_static(at), needed)))
    displaced = _displaced(at, needed)
    wrong = [slot for slot in at.positional if slot.static and (_is_plainly_data(at, slot) or slot in displaced)]
    numbers, _ = at.declared
    if wrong and numbers:
        return _names_another(at, meant, wrong)
    return _names_another(at, meant, [], unmatched) if (unmatched := _unmatched_declaration(at, needed)) else None


def _unmatched_declaration(at: Boundary, needed: CallArgument) -> str:
    """A declaration that matches no argument, which JAX let pass since it could not see the signature."""
    function = at.route.function
    if function and not function.args.kwarg and not at.route.through_linen:
        return ""
    numbers, named = at.declared
    known = {slot.parameter for call in _boundary.siblings(at) for slot in call.slots}
    known |= {parameter.arg for parameter in syntax.parameters(function)} if function else set()
    if unknown := [name for name in named if name not in known]:
        return f"`{unknown[0]}`"
    count = len(at.positional)
    return f"position {count}" if at.route.through_linen and count in numbers and needed.position == count - 1 else ""


def _names_another(at: Boundary, meant: list[CallArgument], wrong: list[CallArgument], unmatched: str = "") -> Fault:
    assert at.declaration is not None
    has_self = any(slot.node is at.route.receiver for slot in at.slots)
    data = tuple(slot for slot in wrong if _is_plainly_data(at, slot))  # a number may have been static on purpose
    left_out = [slot for slot in meant if slot.node is not at.route.receiver] or meant
    declared = unmatched or _declare.listed(wrong)
    return Fault(
        f"{declared} of `{at.name}` is declared static in place of {_declare.listed(left_out)}",
        at.declaration,
        "matches no argument" if unmatched else f"holds {_declare.listed(wrong)} static",
        labels=[(at.route.call, "called here")],
        table=[
            ("" if slot.position is None else str(slot.position), slot.parameter, "static" * slot.static)
            for slot in at.slots
        ],
        notes=[f"`{at.wrapper}` counts `self` as position 0."] * has_self,
        advice=f"Declare {_declare.listed(meant)} static.",
        explains_error=True,
        patches=[partial(_declare.redeclare, at, meant, removed) for removed in dict.fromkeys((tuple(wrong), data))],
    )


def _is_plainly_data(at: Boundary, slot: CallArgument) -> bool:
    value = slot.value or _from_source.outline(slot.node)
    if slot.node is at.route.receiver or value.kind == "object" or (_values.is_data(value) and at.needs_value(slot)):
        return False
    return any(_values.is_data(part) and (not part.array or part.array.shape) for _, part in _values.walk(value))


def _displaced(at: Boundary, needed: CallArgument) -> list[CallArgument]:
    """The argument that drops out if the static numbers beside the needed one all shift by one towards it."""
    if needed.position is None or not at.declared[0]:
        return []
    slots, found = at.positional, []
    for side in (slots[: needed.position][::-1], slots[needed.position + 1 :]):
        run = list(itertools.takewhile(lambda slot: slot.static and slot.node is not at.route.receiver, side))
        found += [slot for slot in run[-1:] if _is_needlessly_static(at, slot)]
    return found[:1]


def _is_needlessly_static(at: Boundary, slot: CallArgument) -> bool:
    """It could be traced, and nothing wants it static. An integer often is on purpose, so it must be a plain term."""
    function = at.route.function
    if slot.value is None or function is None or at.needs_value(slot):
        return False
    leaves = [part for _, part in _values.walk(slot.value) if part.kind not in ("tuple", "list", "dict")]
    if not leaves or not all(_values.is_data(leaf) or leaf.type_name in ("bool", "int", "float") for leaf in leaves):
        return False
    if at.route.receiver is not None or any(leaf.type_name not in ("bool", "int") for leaf in leaves):
        return True
    uses = (node for node in ast.walk(function) if isinstance(node, ast.Name) and node.id == slot.parameter)
    return all(_is_plain_term(use) for use in uses)


def _is_plain_term(use: ast.Name) -> bool:
    """It only goes into arithmetic, and into calls that are known to take a traced value."""
    for node in itertools.takewhile(lambda above: isinstance(above, ast.expr), syntax.ancestors(use)):
        if isinstance(node, ast.Call):
            return dataflow.called(node) in (*shapes.ELEMENTWISE, *_TAKE_TRACERS)
        if not isinstance(node, ast.BinOp | ast.Compare) or isinstance(getattr(node, "op", None), ast.Pow):
            return False
    return not isinstance(syntax.parent(use), ast.stmt)


def _could_be_static(slot: CallArgument) -> bool:
    return not slot.static and (slot.value is None or slot.value.kind in ("number", "tuple", "string", "function"))


def _must_be_static(at: Boundary) -> list[CallArgument]:
    return [slot for slot in at.slots if not slot.static and _cannot_be_traced(at, slot)]


def _cannot_be_traced(at: Boundary, slot: CallArgument) -> bool:
    is_untraceable = slot.value is not None and _values.untraceable(slot.value) is not None
    if slot.node is at.route.receiver:
        return is_untraceable and not at.is_lifted
    return not _values.holds_data(slot.value) and (is_untraceable or (_could_be_static(slot) and at.needs_value(slot)))


def _names_no_parameter(applied: Transformation) -> Fault | None:
    function, skipped = _target(applied)
    if function is None:
        return None
    numbering = syntax.positional_parameters(function)[skipped:]
    known = [arg.arg for arg in syntax.parameters(function)][skipped:]
    numbers, named = _boundary.declared(applied)
    place = _boundary.declaration(applied)
    beyond = [n for n in numbers if not (function.args.vararg or -len(numbering) <= n < len(numbering))]
    unknown = [name for name in named if name not in known and not function.args.kwarg]
    option = getattr(place, "arg", None) or ""
    title = f"`{syntax.name(function)}`"
    if beyond:
        message = f"`{option}` lists position {beyond[0]}, but the last parameter of {title} is {len(numbering) - 1}"
    elif unknown:
        message = f"`{unknown[0]}` is declared static, but {title} has no such parameter"
    elif (option.endswith("nums") and not numbers and named) or (option.endswith("names") and numbers and not named):
        message = f"`{option}` is given {'names' if named else 'numbers'}"
    else:
        return None
    needed = [name for name in known if name != "self" and usage.needs_value(function, name)]
    guesses = [_renumbered(numbers, numbering, needed) + _respelled(named, known), needed]
    guesses.sort(key=lambda guess: not set(needed) <= set(guess))
    return Fault(
        message,
        place,
        table=[(str(number), name) for number, name in enumerate(numbering)],
        notes=["Positions count from 0" + (", after the arguments that are already bound." if skipped else ".")]
        * bool(beyond),
        advice="List the static parameters by their exact names, or by their positions from 0.",
        explains_error=True,
        patches=[partial(_declare_only, applied, guess, numbering, bool(numbers)) for guess in guesses if guess],
    )


def _target(applied: Transformation) -> tuple[syntax.Function | None, int]:
    """The function, and how many of its parameters are bound before the transformation sees it."""
    reached = callees.callee(applied.targets[0])
    if reached:
        return reached.function, reached.filled
    lifted = (route.function for route in routes.through(applied))
    return next(lifted, None), 0


def _renumbered(numbers: list[int], numbering: list[str], needed: list[str]) -> list[str]:
    """Shifts the numbers, as little as brings them into range, and keeps those that were right or cannot move."""
    excess = max([0, *(number - len(numbering) + 1 for number in numbers)])
    shifted = [n - excess for n in numbers]
    if not all(n >= 0 and (numbering[n] in needed or not needed) for n in shifted):
        right = [n for n, name in enumerate(numbering) if name in (*needed, "self")]
        shifted = [n if n < excess or n in right else n - excess for n in numbers]
    return [numbering[n] for n in shifted if 0 <= n < len(numbering)]


def _respelled(named: list[str], known: list[str]) -> list[str]:
    words = (word for name in named for word in re.findall(r"\w+", name))
    return [match for word in words for match in difflib.get_close_matches(word, known, n=1, cutoff=0.5)]


def _declare_only(applied: Transformation, wanted: list[str], numbering: list[str], by_number: bool) -> Patch:
    wanted = list(dict.fromkeys(wanted))
    if (by_number or applied.kind != "jit") and set(wanted) <= set(numbering):
        edits = options.set_static(applied, map(numbering.index, wanted), [])
    else:
        edits = options.set_static(applied, [], wanted)
    return basic.patch(f"declare {wording.quoted(wanted)} static", edits, oracle="uncompiled")
