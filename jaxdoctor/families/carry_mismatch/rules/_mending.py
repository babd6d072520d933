"""Decides which end of a carry is the wrong one, and how to make it like the other."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from jaxdoctor.evidence.trees import SEQUENCES, Difference, Path, Tree
from jaxdoctor.families.carry_mismatch.rules import _first_step, _growth, _stopping
from jaxdoctor.families.carry_mismatch.rules._loop import Loop, outermost_start
from jaxdoctor.families.carry_mismatch.rules._unrolling import python_loop
from jaxdoctor.rewrite import arrays, basic, containers
from jaxdoctor.source import dataflow, names, origins, syntax
from jaxdoctor.toolkit.mismatch import columns, remedies, structures
from jaxdoctor.toolkit.mismatch.remedies import Remedy
from jaxdoctor.toolkit.mismatch.sides import Side

_LOSS = re.compile(r"(.*_)?(loss|mse|nll)(_.*)?")


def options(loop: Loop) -> list[list[Remedy]]:
    """The alternatives for each thing to change, likeliest first."""
    if reordered := list(structures.reorder(loop.body, loop.start, loop.differences)):
        return [reordered]
    return [list(_for_difference(loop, each)) for each in loop.differences]


def _for_difference(loop: Loop, difference: Difference) -> Iterator[Remedy]:
    match difference.aspect:
        case "dtype":
            yield from _dtype(loop, difference)
        case "shape":
            yield from _shape(loop, difference)
        case "structure":
            yield from _structure(loop, difference)
        case "varying":
            yield from remedies.vary((loop.start, loop.body), difference)


def _dtype(loop: Loop, difference: Difference) -> Iterator[Remedy]:
    path, (before, after) = difference.path, (part.type.dtype for part in difference.parts if part.type)
    value, widest = loop.start.fill_value(path), arrays.common_dtype({before, after})
    # A constant that the body puts in is the placeholder there, as in `return total, 0`.
    is_placeholder = value is not None and arrays.holds(after, value) and loop.body.fill_value(path) is None
    if widest == after or is_placeholder:
        casts = remedies.at_source_first(
            *outermost_start(loop.start, path), lambda side, part: [remedies.cast(side, part, after)]
        )
        yield from (replace(cast, at=loop.start.place(path)) for cast in casts)
    if widest == before:
        yield remedies.cast(loop.body, path, before)


def _shape(loop: Loop, difference: Difference) -> Iterator[Remedy]:
    path, (start, end) = difference.path, difference.parts
    before, after = (part.type.shape for part in difference.parts if part.type)
    if names.maker(loop.body.origin(path)) == "jax.random.split" and after[1:] == before:
        yield from _one_key(loop, path)
    elif not before and (reduced := list(_stopping.reductions(loop, path))):
        yield from reduced
    elif _growth.is_resized(loop, path, before, after):
        yield from _growth.remedies(loop, path, before, after)
    elif columns.is_crossed(loop.body, path, before):
        yield from _crossed_column(loop, path, start)
    elif remedies.differs_by_unit_axes(before, after):
        in_body = remedies.reshape(loop.body, path, after, start)
        is_asked_for = len(after) > len(before) and any(remedies.drop_unit_axis(loop.body.operation(path)))
        is_start_meant = is_asked_for or not before or not remedies.is_placeholder(loop.start, path)
        at_start = _reshaped_start(loop, path, start, end, exact=False)
        yield from (*in_body, *at_start) if is_start_meant else (*at_start, *in_body)
    elif loop.body.fill_value(path) is not None:
        yield from remedies.refill(loop.body, path, end, start, exact=False)
    elif whole := list(_whole_sequence(loop, path, start, end)):
        yield from whole
    elif remedies.broadcasts(before, after):
        reduced = [] if before else list(_reduced_loss(loop, path))
        yield from reduced
        if remedies.is_placeholder(loop.start, path) or _is_batched(loop, end):
            yield from _reshaped_start(loop, path, start, end, exact=not before)
    else:
        refilled = list(
            remedies.at_source_first(loop.start, path, partial(remedies.refill, have=start, want=end, exact=False))
        )
        yield from (*refilled, *remedies.reshape(loop.body, path, after, start))
        yield from () if refilled else python_loop(loop, exact=False)


def _reshaped_start(loop: Loop, path: Path, start: Tree, end: Tree, *, exact: bool) -> Iterator[Remedy]:
    def mend(side: Side, part: Path) -> Iterable[Remedy]:
        refilled = list(remedies.refill(side, part, start, end, exact=exact))
        return refilled or remedies.reshape(side, part, start.type.shape if start.type else (), end)

    return remedies.at_source_first(loop.start, path, mend)


def _reduced_loss(loop: Loop, path: Path) -> Iterator[Remedy]:
    """A running loss is one number, so a term that has an entry for each example lacks its reduction."""
    match loop.body.operation(path):
        case ast.BinOp(total, ast.Add(), term) | ast.AugAssign(total, ast.Add(), term):
            is_loss = any(_LOSS.fullmatch(name) for name in syntax.names_in(total) | syntax.names_in(term))
            if is_loss and loop.body.operations[path].shapes[0] == ():
                place = origins.trail(term, Tree("array")).editable
                for name in ("mean", "sum"):
                    edits = partial(loop.body.arrays(place).apply, name)
                    yield Remedy(f"add the `{name}` of `{syntax.brief(term)}`", place, edits)


def _is_batched(loop: Loop, end: Tree) -> bool:
    """The loop's other inputs have the axes that the start lacks. Otherwise a wider start only hides a broadcast."""
    given = (leaf for peer in loop.start.peers if peer is not loop.body for _, leaf in peer.tree.leaves())
    return set(end.dimensions) <= {dimension for leaf in given for dimension in leaf.dimensions}


def _whole_sequence(loop: Loop, path: Path, start: Tree, end: Tree) -> Iterator[Remedy]:
    """The carry gains the axis of the steps, because the body reads the sequence where it means one element."""
    steps, function = loop.fact.steps, loop.body.function
    if not (steps and steps.dimensions and function) or steps.dimensions[0] in (
        *start.dimensions,
        *steps.dimensions[1:],
    ):
        return
    sequence, element = loop.argument(2, "xs"), loop.inputs[-1]
    if steps.dimensions[0] in end.dimensions and isinstance(sequence, ast.Name):
        behind = dataflow.backward_slice(loop.body.place(path))
        reads = [node for node in behind if isinstance(node, ast.Name) and node.id == sequence.id]
        if reads and element not in ("", "_", sequence.id) and all(loop.body.receives(element, read) for read in reads):
            title = f"use the step's `{element}`, not all of `{sequence.id}`"
            yield Remedy(title, reads[0], lambda: [basic.replace(read, element) for read in reads])


def _one_key(loop: Loop, path: Path) -> Iterator[Remedy]:
    """The body returns all the parts of a split."""
    if trail := loop.body.trail(path):
        yield Remedy("carry only the first part of the split", trail.origin, partial(basic.wrap, trail.use, "", "[0]"))


def _crossed_column(loop: Loop, path: Path, start: Tree) -> Iterator[Remedy]:
    """The column is the fault, whether the carry starts as one or meets one. A square carry would hide that."""
    shape = start.type.shape if start.type else ()
    if shape[1:][-1:] != (1,) or start.type is None:
        yield from columns.as_vectors(loop.body, path)
        return
    flat = replace(start, type=replace(start.type, shape=shape[:-1]), dimensions=start.dimensions[:-1])
    yield from _reshaped_start(loop, path, start, flat, exact=False)
    yield from columns.as_columns(loop.body, path)


def _structure(loop: Loop, difference: Difference) -> Iterator[Remedy]:
    path, (start, end) = difference.path, difference.parts
    to_start = partial(
        remedies.at_source_first, loop.start, path, partial(structures.restructure, have=start, want=end)
    )
    to_body = partial(structures.restructure, loop.body, path, end, start)
    if start.kind == "None":
        yield from _first_step.remedies(loop, path, end)
    elif start.kind == end.kind and start.kind in SEQUENCES and len(end.children) > len(start.children):
        if start.kind == "list" or not start.children:
            yield from python_loop(loop, exact=not start.children)
        else:
            yield from (*_drop_extra(loop, path, start, end), *to_start())
    elif start.type and end.kind in SEQUENCES:  # the body has worked on one array, so the start is right
        yield from list(to_body()) or _drop_outputs(loop, path, start, end)
    elif start.kind == end.kind == "dict":
        is_dropped = any(key not in end.children for key in start.children)
        yield from (*to_body(), *to_start()) if is_dropped else to_start()
    elif len(start.children) == len(end.children) and not start.fields:
        yield from (*to_start(), *to_body())
    else:
        yield from (*to_body(), *to_start())


def _drop_outputs(loop: Loop, path: Path, start: Tree, end: Tree) -> Iterator[Remedy]:
    """The body pairs its carry with `None`, as only that of a `scan` must."""
    display, members = loop.body.origin(path), list(end.children.values())
    if isinstance(display, ast.Tuple) and members and members[0].matches(start) and len(list(end.leaves())) == 1:
        yield Remedy("return only what the loop carries", display, partial(containers.unwrap, display))


def _drop_extra(loop: Loop, path: Path, start: Tree, end: Tree) -> Iterator[Remedy]:
    """A body that unpacks its carry into so many names could not take a longer one."""
    display, count = loop.body.origin(path), len(start.children)
    function = loop.body.function
    unpacks = any(
        isinstance(node, ast.Assign)
        and isinstance(node.targets[0], ast.Tuple)
        and ast.unparse(node.value) == loop.carry
        for node in (syntax.walk_scope(function) if function else ())
    )
    if unpacks and not path and isinstance(display, ast.Tuple) and len(display.elts) == len(end.children):
        kept = [syntax.text(member) for member in display.elts[:count]]
        yield Remedy("return only what the loop carries", display, partial(containers.rearrange, display, kept))
