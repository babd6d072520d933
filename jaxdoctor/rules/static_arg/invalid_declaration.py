"""A static declaration names a parameter that the function does not have.

Numbers count the positional parameters from 0, after those that a bound method or a `partial` has filled. Names must
match exactly, one to a string.
"""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator
from functools import partial

from jaxdoctor import wording
from jaxdoctor.evidence.core import Evidence
from jaxdoctor.report import Patch
from jaxdoctor.rewrite import basic
from jaxdoctor.rules.fault import Fault
from jaxdoctor.rules.static_arg import _boundary, _declare, _usage
from jaxdoctor.source import routes, syntax, transformations
from jaxdoctor.source.program import Program
from jaxdoctor.source.transformations import Transformation

WRONG = """
import jax, jax.numpy as jnp

def head(row, width):
    return row[:width]

first = jax.jit(head, static_argnums=2)(jnp.arange(5), 2)
"""
RIGHT = WRONG.replace("static_argnums=2", "static_argnums=1")


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for failed in _boundary.failures(evidence, program, "declaration", "position"):
        wrapped = [failed.node, *getattr(failed.node, "decorator_list", ())]
        for applied in [*map(transformations.transformation, wrapped), *(at.applied for at in failed.boundaries)]:
            if applied and (fault := _invalid(applied)):
                yield fault


def _invalid(applied: Transformation) -> Fault | None:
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
    needed = [name for name in known if name != "self" and _usage.needs_value(function, name)]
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
    reached = transformations.callee(applied.targets[0])
    if reached:
        return reached.function, reached.filled
    lifted = (route.function for route in routes.through(applied))
    return next(lifted, None), 0


def _renumbered(numbers: list[int], numbering: list[str], needed: list[str]) -> list[str]:
    """Shifts the numbers, as little as brings them into range, and keeps those that were right."""
    excess = max([0, *(number - len(numbering) + 1 for number in numbers)])
    is_right = {n: 0 <= n < len(numbering) and numbering[n] in (*needed, "self") for n in numbers}
    shifted = [n - excess for n in numbers]
    if not all(n >= 0 and (numbering[n] in needed or not needed) for n in shifted):
        shifted = [n if is_right[n] else n - excess for n in numbers]
    return [numbering[n] for n in shifted if 0 <= n < len(numbering)]


def _respelled(named: list[str], known: list[str]) -> list[str]:
    words = (word for name in named for word in re.findall(r"\w+", name))
    return [match for word in words for match in difflib.get_close_matches(word, known, n=1, cutoff=0.5)]


def _declare_only(applied: Transformation, wanted: list[str], numbering: list[str], by_number: bool) -> Patch:
    wanted = list(dict.fromkeys(wanted))
    if (by_number or applied.kind != "jit") and set(wanted) <= set(numbering):
        edits = _declare.set_static(applied, map(numbering.index, wanted), [])
    else:
        edits = _declare.set_static(applied, [], wanted)
    return basic.patch(f"declare {wording.quoted(wanted)} static", edits, oracle="uncompiled")
