"""Ways to give one side of a mismatch the containers, keys and order of another."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from jaxdoctor import wording
from jaxdoctor.evidence.trees import SEQUENCES, Difference, Key, Path, Tree
from jaxdoctor.report import Edit
from jaxdoctor.rewrite import arrays, basic, calls, containers
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.source import dataflow, names, parts, syntax
from jaxdoctor.toolkit import naming
from jaxdoctor.toolkit.fault import PatchOption, option
from jaxdoctor.toolkit.mismatch import flags, variables
from jaxdoctor.toolkit.mismatch.retyping import quoted
from jaxdoctor.toolkit.mismatch.sides import Side

_MOST_PLACINGS = 200
_EFFECTS = ("jax.debug.", "flax.nnx.update")  # they return nothing


def restructure(side: Side, path: Path, have: Tree, want: Tree) -> Iterator[PatchOption]:
    """Changes a container, or adds what it lacks. Nothing is thrown away."""
    name, place = quoted(side, path), side.place(path)
    missing = [key for key in want.children if key not in have.children]
    extra = [key for key in have.children if key not in want.children]
    is_member = have.kind not in SEQUENCES and any(map(have.matches, want.children.values()))
    if have.kind == "None":
        yield from _replace_none(side, path, want)
    elif have.type and want.children and want.kind not in SEQUENCES and side.fill_value(path) == 0:
        yield option(f"put zeros for {want} in place of {name}", place, partial(_zeros, side, path, want))
    elif have.kind in SEQUENCES and len(have.children) == 1 and have.children[0].kind == want.kind:
        yield option(f"take {name} out of its {have.kind}", place, lambda: containers.unwrap(side.editable(path)))
    elif unused := _unused_variable(side, path, want):
        use = side.use(path)
        yield option(f"put `{unused}` in place of {name}", use, lambda: [basic.replace(use, unused)])
    elif want.kind in SEQUENCES and len(want.children) == 1 and want.children[0].matches(have):
        yield option(f"put {name} in a {want.kind}", place, lambda: containers.enclose(side.use(path), want.kind))
    elif _are_rows(have, want):
        yield option(f"stack {name} into one array", place, lambda: side.arrays(side.editable(path)).stack())
    elif have.kind != want.kind and len(have.children) == len(want.children) > 0 and not is_member:
        title = f"make {name} a {want.kind if want.kind.islower() else f'`{want.kind}`'}"
        yield option(title, place, lambda: containers.convert(side.editable(path), have, want), exact=True)
    elif have.kind == want.kind == "dict" and missing:
        if len(missing) == len(extra) == 1 and naming.is_misspelling(str(extra[0]), str(missing[0])):
            title = f"rename `{extra[0]}` to `{missing[0]}`"
            yield option(title, place, lambda: containers.rename_key(_display(side, path), extra[0], missing[0]))
        else:
            yield _add_entries(side, path, want, missing)
    elif want.kind in SEQUENCES and len(want.children) > (len(have.children) if have.kind in SEQUENCES else 1):
        yield option(f"add what {name} lacks", place, partial(_lengthen, side, path, have, want))


def _unused_variable(side: Side, path: Path, want: Tree) -> str | None:
    """The one local variable that nothing reads, if it is written as the wanted kind of container."""
    trail = side.trail(path)
    if trail is None or trail.rest or not path or (function := syntax.function(trail.use)) is None:
        return None
    unused = [
        target.id
        for target in syntax.walk_scope(function)
        if isinstance(target, ast.Name) and not names.reads(target.id, target)
        if (value := names.assigned_value(target)) and variables.last_binding(target.id, trail.use) is target
        if want.kind in (dataflow.called(value), type(value).__name__.lower().removesuffix("comp"))
    ]
    return unused[0] if len(unused) == 1 else None


def _are_rows(have: Tree, want: Tree) -> bool:
    rows = [child.type for child in have.children.values()] if have.kind in SEQUENCES else []
    if want.type is None or want.type.shape[:1] != (len(rows),) or len(rows) < 2:
        return False
    return all(row and (row.dtype, row.shape) == (want.type.dtype, want.type.shape[1:]) for row in rows)


def reorder(side: Side, model: Side, found: Sequence[Difference]) -> Iterator[PatchOption]:
    """Where all differences lie in one sequence, which has the right members in another order."""
    if len(found) < 2 or len({difference.path[:-1] for difference in found}) > 1:
        return
    path = found[0].path[:-1]
    have, want, display = side.tree.at(path), model.tree.at(path), side.origin(path)
    if have is None or want is None or have.kind != want.kind or not isinstance(display, ast.Tuple | ast.List):
        return
    order = _permutation(have, want)
    if len(display.elts) == len(want.children) == len(have.children) and None not in order:
        members = [syntax.text(display.elts[index]) for index in order if index is not None]
        title = f"return `{', '.join(members)}` in that order"
        yield option(title, display, partial(containers.rearrange, display, members))


def _display(side: Side, path: Path) -> ast.expr:
    origin = side.origin(path)
    return origin if isinstance(origin, ast.Dict | ast.Tuple | ast.List) else side.editable(path)


def _received(side: Side, path: Path, wanted: Tree, at: ast.AST) -> str | None:
    """The text of a part of the function's own argument, or of what it has since given that argument's name."""
    own = syntax.positional_parameters(side.function) if side.function is syntax.function(at) and side.function else []
    for position, (name, tree) in enumerate(side.parameters.items()):
        if len(side.parameters) > 1 and path == (position,) and tree.matches(wanted) and name in own:
            return name
    for name, tree in side.parameters.items():
        for start in range(len(path) or 1):
            part = tree.at(path[start:])
            if part is not None and part.matches(wanted) and side.receives(name, at):
                return parts.unpacked(name, path[start:], at) or name + tree.spell(path[start:])
    return None


def _filler(side: Side, path: Path, wanted: Tree, writer: arrays.Arrays) -> str:
    at = writer.node
    kept = _received(side, path, wanted, at) or _overwritten(side, path, wanted, at)
    if wanted.type and wanted.type.dtype == "bool" and not wanted.type.shape:
        return flags.value(side, path, kept)
    return kept or side.optimizer_state(wanted, at) or writer.zeros(wanted)


def _overwritten(side: Side, path: Path, wanted: Tree, at: ast.AST) -> str | None:
    """The variable that this part of a choice's result is assigned to, if it has a value of that type to keep."""
    match syntax.parent(side.call), path:
        case ast.Assign(targets=[ast.Tuple(elts=targets)]), (int(index),) if index < len(targets):
            name = syntax.text(targets[index])
            held = side.facts.variables.get(name)
            if side.function and held and held.matches(wanted) and variables.is_same_value(name, side.call, at):
                return name
    return None


def _zeros(side: Side, path: Path, want: Tree) -> list[Edit]:
    writer = side.arrays(side.editable(path))
    if like := _received(side, path, want, writer.node):
        return writer.become(f"{writer.imports.spell('jax.tree.map')}({writer.name('zeros_like')}, {like})")
    return writer.become(writer.zeros(want))


def _replace_none(side: Side, path: Path, want: Tree) -> Iterator[PatchOption]:
    def edits() -> list[Edit]:
        writer = side.arrays(side.editable(path))
        return writer.become(_filler(side, path, want, writer))

    last = side.function.body[-1] if isinstance(side.function, ast.FunctionDef) else None
    if isinstance(side.origin(path), ast.Constant):
        yield option(f"put {want} in place of `None`", side.place(path), edits)
    elif (trail := side.trail(path)) is not None:
        holder, made = side.tree.at(path[:-1]), trail.origin
        if len(trail.rest) == 1 and holder and isinstance(made, ast.Call) and dataflow.called(made) == holder.kind:
            yield option(f"give `{path[-1]}` a value", made, partial(_set_field, side, path, want, made))
    elif last is not None:
        yield from _add_return(side, path, want, last)


def _add_return(side: Side, path: Path, want: Tree, last: ast.stmt) -> Iterator[PatchOption]:
    def edits() -> list[Edit]:
        writer = side.arrays(last)
        code = f"return {_filler(side, path, want, writer)}"
        return writer.become(code) if is_empty else [basic.insert_after(last, code), *writer.imports.edits]

    is_empty = isinstance(last, ast.Pass | ast.Return)
    if isinstance(last, ast.Expr) and not isinstance(last.value, ast.Constant) and not _is_effect(last.value):
        yield option("return the last expression", last, lambda: basic.wrap(last, "return ", "")[:1])
    elif isinstance(last, ast.Assign | ast.AugAssign):
        target = syntax.root(last.targets[0] if isinstance(last, ast.Assign) else last.target)
        stored = ", ".join(members) if ast.unparse(target) in (members := _members(side, want)) else ast.unparse(target)
        yield option(f"return `{stored}`", last, lambda: [basic.insert_after(last, f"return {stored}")])
    elif is_empty or isinstance(last, ast.Expr):
        yield option(f"return {want} from {side.phrase} too", last, edits)


def _members(side: Side, want: Tree) -> list[str]:
    """The function's names for the members of a tuple that it is given, as arguments or as one that it unpacks."""
    given = side.parameters
    if want.kind != "tuple" or len(want.children) < 2 or side.function is None:
        return []
    if len(given) == len(want.children) and all(map(Tree.matches, given.values(), want.children.values())):
        return list(given)
    for node in syntax.walk_scope(side.function):
        match node:
            case ast.Assign([ast.Tuple(members)], ast.Name(whole)) if whole in given and given[whole].matches(want):
                return [ast.unparse(member) for member in members]
    return []


def _is_effect(expression: ast.expr) -> bool:
    return dataflow.builtin(expression) == "print" or names.maker(expression).startswith(_EFFECTS)


def _set_field(side: Side, path: Path, want: Tree, constructor: ast.Call) -> list[Edit]:
    """For a field that was left at its default of `None`."""
    writer = side.arrays(constructor)
    edit = calls.change_arguments(constructor, keywords={str(path[-1]): _filler(side, path, want, writer)})
    return [edit, *writer.imports.edits]


def _add_entries(side: Side, path: Path, want: Tree, missing: Sequence[Key]) -> PatchOption:
    def edits() -> list[Edit]:
        writer = side.arrays(node := _display(side, path))
        entries = {key: _filler(side, (*path, key), want.children[key], writer) for key in missing}
        return [*containers.add_entries(node, entries), *writer.imports.edits]

    return option(f"add {wording.quoted(missing)} to {side.phrase}", side.place(path), edits)


def _lengthen(side: Side, path: Path, have: Tree, want: Tree) -> list[Edit]:
    node = _display(side, path)
    if have.kind not in SEQUENCES:
        have, given = Tree("tuple", children={0: have}), [node]
    elif isinstance(node, ast.Tuple | ast.List) and len(node.elts) == len(have.children):
        given = node.elts
    else:
        raise Decline("the members are not written out")
    placed = _placed(side, path, dict(zip(given, have.children.values(), strict=True)), want)
    writer = side.arrays(node)
    members = [
        syntax.text(placed[key]) if key in placed else _filler(side, (*path, key), wanted, writer)
        for key, wanted in want.children.items()
    ]
    return [*containers.rearrange(node, members), *writer.imports.edits]


def _placed(side: Side, path: Path, given: Mapping[ast.expr, Tree], want: Tree) -> dict[Key, ast.expr]:
    """Where the members of a short sequence belong. Of the places of its type, each takes the one it is named for."""
    first = next(iter(given))
    named = {key: _received(side, (*path, key), wanted, first) or "" for key, wanted in want.children.items()}
    ways = itertools.islice(itertools.combinations(want.children, len(given)), _MOST_PLACINGS)
    placings = (dict(zip(keys, given, strict=True)) for keys in ways)
    fitting = [way for way in placings if all(given[node].matches(want.children[key]) for key, node in way.items())]
    if not fitting:
        raise Decline("the members do not line up")
    scores = [sum(_resemblance(node, named[key]) for key, node in placing.items()) for placing in fitting]
    if all(named.values()) and scores.count(max(scores)) > 1:
        raise Decline("the names do not say which member is left out")
    return fitting[scores.index(max(scores))]


def _resemblance(expression: ast.expr, name: str) -> int:
    """How much an expression looks like the next value of a name: `new_speed + push` more than `push + speed`."""
    found = (node for node in ast.walk(expression) if isinstance(node, ast.Name))
    read = sorted(found, key=lambda node: syntax.span(node).start)
    alike = [naming.is_derived(node.id, name) for node in read]
    return any(alike) + any(alike[:1])


def _permutation(have: Tree, want: Tree) -> list[int | None]:
    """For each wanted member, the position of an unused one of its type."""
    unused, order = dict(enumerate(have.children.values())), list[int | None]()
    for wanted in want.children.values():
        order.append(found := next((index for index in unused if unused[index].matches(wanted)), None))
        if found is not None:
            del unused[found]
    return order
