"""The arguments reach the wrong parameters, so data lands in a static one.

`functools.partial` binds its positional arguments to the first parameters, and whatever is passed later fills the last
ones, where the static parameters usually are. Two swapped arguments have the same effect. Bind by keyword.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from jaxdoctor import wording
from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.static_arg.rules import _boundary, _values
from jaxdoctor.families.static_arg.rules._boundary import Boundary, CallArgument
from jaxdoctor.report import Patch
from jaxdoctor.rewrite import basic
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.source import syntax
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault

WRONG = """
from functools import partial
import jax, jax.numpy as jnp

@partial(jax.jit, static_argnames="width")
def head(row, width):
    return row[:width]

heads = jax.vmap(partial(head, 2))(jnp.ones((3, 5)))
"""
RIGHT = WRONG.replace("partial(head, 2)", "partial(head, width=2)")


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for failed in _boundary.failures(evidence, program, "unhashable", "nondiff"):
        for at in failed.boundaries:
            for slot in at.slots:
                is_data = _values.is_data(slot.value) if slot.value else "Tracer" in failed.refusal.hashed
                if slot.static and slot.position is not None and is_data and at.route.function:
                    yield from _bound_too_early(at, slot)
                    yield from _swapped(at, slot)


def _bound_too_early(at: Boundary, slot: CallArgument) -> Iterator[Fault]:
    if len(at.route.partials) != 1 or slot.node in (binding := at.route.partials[0]).args:
        return
    bound = [argument for argument in at.slots if argument.node in binding.args[1:]]
    free = [
        argument.parameter
        for argument in at.slots
        if argument.position is not None and argument.node is not at.route.receiver
    ]
    is_lone_setting = len(bound) == 1 and _wants_array(at, bound[0], slot)
    meant = [slot.parameter] if is_lone_setting else free[len(free) - len(bound) :]
    rightful = dict(zip(meant, bound, strict=False)).get(slot.parameter)
    if rightful is None or _values.is_data(rightful.value):
        return
    named = [syntax.identifier(argument.node) for argument in bound]
    meant = named if set(named) <= set(free) and slot.parameter in named else meant
    taken = wording.quoted(argument.parameter for argument in bound)
    yield Fault(
        f"`partial` fills {taken} of `{at.name}`, so the data lands in the static `{slot.parameter}`",
        binding,
        "binds from the first parameter on",
        labels=[(slot.node, f"arrives as `{slot.parameter}`"), (at.declaration, f"`{slot.parameter}` is static")],
        table=[
            (argument.parameter, f"= {syntax.brief(argument.node)}", "static" * argument.static)
            for argument in at.slots
        ],
        notes=["Positional arguments of `partial` come before those of the later call."],
        advice="Bind the arguments by keyword, or use a `lambda` that puts each in its place.",
        explains_error=True,
        patches=[partial(_by_keyword, at, binding, meant, free), partial(_by_lambda, binding, meant, free)],
    )


def _swapped(at: Boundary, slot: CallArgument) -> Iterator[Fault]:
    """The one traced argument that holds no array could be static, and its parameter is used as an array."""
    plain = [other for other in at.positional if not other.static and other.value and other.node in at.route.call.args]
    found = [other for other in plain if not _values.holds_data(other.value) and _wants_array(at, other, slot)]
    if len(found) == 1:
        other = found[0]
        edits = [basic.replace(slot.node, syntax.text(other.node)), basic.replace(other.node, syntax.text(slot.node))]
        yield Fault(
            f"`{syntax.brief(slot.node)}` is passed as the static `{slot.parameter}` of `{at.name}`",
            slot.node,
            f"arrives as `{slot.parameter}`",
            labels=[(other.node, f"arrives as `{other.parameter}`"), (at.declaration, f"`{slot.parameter}` is static")],
            advice="Pass the arguments in the order of the parameters.",
            explains_error=True,
            patches=[partial(basic.patch, "swap the two arguments", edits)],
        )


def _wants_array(at: Boundary, traced: CallArgument, static: CallArgument) -> bool:
    """A number is indexed or asked for an attribute. Or all the call's data is static, and is no vector of sizes."""
    if traced.value is None or traced.value.kind != "number" or at.needs_value(traced) or at.route.function is None:
        return False
    uses = (node for node in ast.walk(at.route.function) if getattr(node, "id", None) == traced.parameter)
    if any(
        isinstance(above := syntax.parent(use), ast.Subscript | ast.Attribute) and above.value is use for use in uses
    ):
        return True
    array = static.value.array if static.value else None
    is_only_data = not any(_values.holds_data(slot.value) for slot in at.slots if slot is not static)
    is_count = traced.value.type_name == "int" and at.needs_value(static)
    return is_only_data and is_count and array is not None and bool(array.shape) and "float" in array.dtype


def _by_keyword(at: Boundary, binding: ast.Call, meant: list[str], free: list[str]) -> Patch:
    if set(meant) != set(free[len(free) - len(meant) :]) or (at.applied and at.applied.kind in ("checkpoint", "pmap")):
        raise Decline("these arguments must be passed by position")
    document = syntax.document(binding)
    pairs = zip(binding.args[1:], meant, strict=True)
    edits = [basic.insert(document, syntax.span(node).start, f"{name}=") for node, name in pairs]
    return basic.patch("bind the arguments by keyword", edits)


def _by_lambda(binding: ast.Call, meant: list[str], free: list[str]) -> Patch:
    bound = dict(zip(meant, map(syntax.text, binding.args[1:]), strict=True))
    left = [name for name in free if name not in bound]
    if set(left) & syntax.names_in(binding):
        raise Decline("a parameter would hide a variable")
    passed = [*(bound.get(name, name) for name in free), *map(syntax.text, binding.keywords)]
    code = f"lambda {', '.join(left)}: {syntax.text(binding.args[0])}({', '.join(passed)})"
    code = f"({code})" if getattr(syntax.parent(binding), "func", None) is binding else code
    return basic.patch("put each argument in its place with a `lambda`", basic.replace(binding, code))
