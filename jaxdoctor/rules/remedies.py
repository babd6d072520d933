"""Ways to make one side of a mismatch like another, which branches and loop carries share."""

from __future__ import annotations

import ast
import difflib
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from jaxdoctor import wording
from jaxdoctor.evidence.trees import SEQUENCES, Key, Path, Tree
from jaxdoctor.report import Edit, Patch
from jaxdoctor.rewrite import arrays, basic, calls, containers
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rules.sides import Side
from jaxdoctor.source import dataflow, names, parts, syntax

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Remedy:
    title: str
    at: ast.AST  # what it holds to be wrong
    edits: Callable[[], Sequence[Edit]]
    exact: bool = False  # it keeps the values that the code gives when it runs as plain Python
    note: str = ""


def patches(options: Sequence[Sequence[Remedy]]) -> list[Callable[[], Patch]]:
    """`options` has the alternatives for each difference. Patch n takes the nth of each, or the last that there is."""
    if not all(options):
        return []
    count = max(map(len, options), default=0)
    # Where the likeliest patch changes what plain Python would give, agreeing with plain Python proves nothing.
    has_oracle = all(each[0].exact for each in options)
    return [partial(_combined, [each[min(n, len(each) - 1)] for each in options], has_oracle) for n in range(count)]


def _combined(chosen: Sequence[Remedy], has_oracle: bool) -> Patch:
    titles = list(dict.fromkeys(remedy.title for remedy in chosen))
    title = ", and ".join(titles) if len(titles) < 3 else f"{titles[0]}, and mend {len(titles) - 1} more parts"
    note = "; ".join(dict.fromkeys(remedy.note for remedy in chosen if remedy.note))
    exact = has_oracle and all(remedy.exact for remedy in chosen)
    return basic.patch(title, *(each.edits() for each in chosen), oracle="uncompiled" if exact else "none", note=note)


def quoted(side: Side, path: Path) -> str:
    trail = side.trail(path)
    return f"`{syntax.brief(trail.use, 32)}`" if trail else side.phrase


def broadcasts(have: Shape, want: Shape) -> bool:
    return len(have) <= len(want) and all(a in (1, b) for a, b in zip(have[::-1], want[::-1], strict=False))


def differs_by_unit_axes(have: Shape, want: Shape) -> bool:
    return [size for size in have if size != 1] == [size for size in want if size != 1]


def cast(side: Side, path: Path, dtype: str) -> Remedy:
    def edits() -> list[Edit]:
        trail = side.trail(path)
        if trail is None or not trail.rest:
            return side.arrays(side.editable(path)).cast(dtype)
        holder = side.tree.at(path[: len(path) - len(trail.rest)])
        dtypes = {leaf.type.dtype for _, leaf in holder.leaves() if leaf.type} if holder else set()
        if len(dtypes - {dtype}) != 1:
            raise Decline("its other leaves must keep their dtypes")
        speller = side.arrays(trail.use)
        each = f"lambda leaf: {speller.name('asarray')}(leaf, {speller.dtype(dtype)})"
        return [
            *basic.wrap(trail.use, f"{speller.imports.spell('jax.tree.map')}({each}, ", ")"),
            *speller.imports.edits,
        ]

    return Remedy(f"make {quoted(side, path)} {dtype}", side.place(path), edits, exact=True)


def refill(side: Side, path: Path, have: Tree, want: Tree, *, exact: bool) -> Iterator[Remedy]:
    """Gives a placeholder the other side's type."""
    value, old, new = side.fill_value(path), have.type, want.type
    if value is not None and old and new and arrays.holds(new.dtype, value):

        def edits() -> list[Edit]:
            return side.arrays(side.editable(path)).fill(new, value, old)

        yield Remedy(f"give {quoted(side, path)} the type {new}", side.place(path), edits, exact)


def reshape(side: Side, path: Path, have: Shape, want: Shape, *, exact: bool = False) -> Iterator[Remedy]:
    """The ways to reach a shape that keep every element and invent none."""
    name, place = quoted(side, path), side.place(path)

    def speller() -> arrays.Arrays:
        return side.arrays(side.editable(path))

    if differs_by_unit_axes(have, want):
        yield from drop_unit_axis(side.operation(path)) if len(have) == len(want) + 1 else ()
        yield Remedy(f"give {name} the shape {want}", place, lambda: speller().reshape(have, want))
    elif broadcasts(have, want):
        yield Remedy(f"broadcast {name} to {want}", place, lambda: speller().broadcast(want), exact)
    elif have == want[::-1]:
        yield Remedy(f"transpose {name}", place, lambda: speller().apply("transpose"))
    elif math.prod(have) == math.prod(want):
        yield Remedy(f"reshape {name} to {want}", place, lambda: speller().reshape(have, want))


def drop_unit_axis(node: ast.AST | None) -> Iterator[Remedy]:
    """Where an expression, or a term of its arithmetic, asks for an axis of length 1."""
    if isinstance(node, ast.Name):
        node = parts.trail(node, Tree("array")).editable
    if node is not None and arrays.keeps_unit_axis(node):
        yield Remedy("drop the axis of length 1", node, partial(arrays.drop_unit_axis, node))
    elif isinstance(node, ast.BinOp):
        yield from itertools.islice(itertools.chain(drop_unit_axis(node.left), drop_unit_axis(node.right)), 1)


def vary(side: Side, path: Path, have: Tree, want: Sequence[Tree]) -> Iterator[Remedy]:
    if axes := tuple(sorted({axis for each in want for axis in each.varying} - set(have.varying))):
        title = f"mark {quoted(side, path)} as varying over {wording.quoted(axes)}"
        yield Remedy(title, side.place(path), lambda: side.arrays(side.editable(path)).vary(axes))


def restructure(side: Side, path: Path, have: Tree, want: Tree) -> Iterator[Remedy]:
    """Changes a container, or adds what it lacks. Nothing is thrown away."""
    name, place = quoted(side, path), side.place(path)
    missing = [key for key in want.children if key not in have.children]
    extra = [key for key in have.children if key not in want.children]
    if have.kind == "None":
        yield from _replace_none(side, path, want)
    elif have.kind in SEQUENCES and len(have.children) == 1 and have.children[0].kind == want.kind:
        yield Remedy(f"take {name} out of its {have.kind}", place, lambda: containers.unwrap(side.editable(path)))
    elif have.kind != want.kind and len(have.children) == len(want.children) > 0:
        title = f"make {name} a {want.kind if want.kind.islower() else f'`{want.kind}`'}"
        yield Remedy(title, place, lambda: containers.convert(side.editable(path), have, want), exact=True)
    elif have.kind == want.kind == "dict" and missing:
        if len(missing) == len(extra) == 1 and is_misspelling(extra[0], missing[0]):
            title = f"rename `{extra[0]}` to `{missing[0]}`"
            yield Remedy(title, place, lambda: containers.rename_key(_display(side, path), extra[0], missing[0]))
        else:
            yield _add_entries(side, path, want, missing)
    elif want.kind in SEQUENCES and len(want.children) > max(len(have.children), have.kind not in SEQUENCES):
        yield Remedy(f"add what {name} lacks", place, partial(_lengthen, side, path, have, want))


def is_misspelling(key: Key, other: Key) -> bool:
    first, second = str(key).lower(), str(other).lower()
    return difflib.SequenceMatcher(None, first, second).ratio() >= 0.8 or first in second or second in first


def reorder(side: Side, path: Path, want: Tree) -> Iterator[Remedy]:
    """Where a sequence has the right members in another order."""
    have, display = side.tree.at(path), side.origin(path)
    if have is None or have.kind != want.kind or not isinstance(display, ast.Tuple | ast.List):
        return
    order = _alignment(have, want, in_order=False)
    if len(display.elts) == len(want.children) == len(have.children) and None not in order:
        members = [syntax.text(display.elts[index]) for index in order if index is not None]
        title = f"return `{', '.join(members)}` in that order"
        yield Remedy(title, display, partial(containers.rearrange, display, members))


def _display(side: Side, path: Path) -> ast.expr:
    origin = side.origin(path)
    return origin if isinstance(origin, ast.Dict | ast.Tuple | ast.List) else side.editable(path)


def _received(side: Side, path: Path, wanted: Tree, at: ast.AST) -> str | None:
    """The text of a part of the function's own argument, which it may hand back unchanged."""
    for position, (name, tree) in enumerate(side.parameters.items()):
        if len(side.parameters) > 1 and path == (position,) and tree.matches(wanted) and side.receives(name, at):
            return name
        for start in range(len(path) or 1):
            part = tree.at(path[start:])
            if part is not None and part.matches(wanted) and side.receives(name, at):
                return _unpacked(name, path[start:], at) or name + tree.spell(path[start:])
    return None


def _unpacked(name: str, path: Path, at: ast.AST) -> str | None:
    """The `b` of `a, b = name`."""
    function = syntax.function(at)
    for node in syntax.walk_scope(function) if function else ():
        match node, path:
            case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Name(id=source)), (int(index),):
                if source == name and index < len(targets) and (found := names.bound_name(targets[index])) != "_":
                    return found
    return None


def _filler(side: Side, path: Path, wanted: Tree, speller: arrays.Arrays) -> str:
    return _received(side, path, wanted, speller.node) or speller.zeros(wanted)


def _replace_none(side: Side, path: Path, want: Tree) -> Iterator[Remedy]:
    def edits() -> list[Edit]:
        speller = side.arrays(side.editable(path))
        return speller.become(_filler(side, path, want, speller))

    last = side.function.body[-1] if isinstance(side.function, ast.FunctionDef) else None
    if isinstance(side.origin(path), ast.Constant):
        yield Remedy(f"put {want} in place of `None`", side.place(path), edits)
    elif (trail := side.trail(path)) is not None:
        holder, made = side.tree.at(path[:-1]), trail.origin
        if len(trail.rest) == 1 and holder and isinstance(made, ast.Call) and dataflow.called(made) == holder.kind:
            yield Remedy(f"give `{path[-1]}` a value", made, partial(_set_field, side, path, want, made))
    elif isinstance(last, ast.Expr):
        yield Remedy("return the last expression", last, lambda: basic.wrap(last, "return ", "")[:1])
    elif isinstance(last, ast.Assign | ast.AugAssign):
        stored = ast.unparse(syntax.root(last.targets[0] if isinstance(last, ast.Assign) else last.target))
        yield Remedy(f"return `{stored}`", last, lambda: [basic.insert_after(last, f"return {stored}")])


def _set_field(side: Side, path: Path, want: Tree, constructor: ast.Call) -> list[Edit]:
    """For a field that was left at its default of `None`."""
    speller = side.arrays(constructor)
    edit = calls.change_arguments(constructor, keywords={str(path[-1]): _filler(side, path, want, speller)})
    return [edit, *speller.imports.edits]


def _add_entries(side: Side, path: Path, want: Tree, missing: Sequence[Key]) -> Remedy:
    def edits() -> list[Edit]:
        speller = side.arrays(_display(side, path))
        entries = {key: _filler(side, (*path, key), want.children[key], speller) for key in missing}
        return [*containers.add_entries(speller.node, entries), *speller.imports.edits]

    return Remedy(f"add {wording.quoted(missing)} to {side.phrase}", side.place(path), edits)


def _lengthen(side: Side, path: Path, have: Tree, want: Tree) -> list[Edit]:
    node = _display(side, path)
    if have.kind not in SEQUENCES:
        have, given = Tree("tuple", children={0: have}), [node]
    elif isinstance(node, ast.Tuple | ast.List) and len(node.elts) == len(have.children):
        given = node.elts
    else:
        raise Decline("the members are not written out")
    order, speller = _alignment(have, want, in_order=True), side.arrays(node)
    if len(set(order) - {None}) < len(given):
        raise Decline("the members do not line up")
    members = [
        _filler(side, (*path, key), wanted, speller) if index is None else syntax.text(given[index])
        for (key, wanted), index in zip(want.children.items(), order, strict=True)
    ]
    return [*containers.rearrange(node, members), *speller.imports.edits]


def _alignment(have: Tree, want: Tree, *, in_order: bool) -> list[int | None]:
    """For each wanted member, the position of an unused one of its type."""
    unused, order = dict(enumerate(have.children.values())), list[int | None]()
    for wanted in want.children.values():
        candidates = list(unused)[:1] if in_order else list(unused)
        order.append(found := next((index for index in candidates if unused[index].matches(wanted)), None))
        if found is not None:
            del unused[found]
    return order
