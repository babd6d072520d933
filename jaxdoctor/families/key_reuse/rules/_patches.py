"""Patches that give each use a key of its own."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from jaxdoctor import wording
from jaxdoctor.families.key_reuse.rules._trail import Hop, is_local, is_seed, origin, random_function
from jaxdoctor.report import Edit, Patch
from jaxdoctor.rewrite import basic, calls
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.source import callees, classes, loops, names, syntax, transformations
from jaxdoctor.source.loops import PythonLoop

Groups = Sequence[Sequence[ast.expr]]
"""The mentions of a key. Those of one group go on sharing theirs."""


def use_spare_keys(groups: Groups) -> Patch:
    """The split that made the key made others too, which nothing reads."""
    keys = [key for group in groups for key in group]
    target = names.definition(keys[0]) if isinstance(keys[0], ast.Name) else None
    made = syntax.statement(target) if isinstance(target, ast.Name) else None
    if not (target and isinstance(made, ast.Assign) and random_function(made.value) == "split"):
        raise Decline("the key does not come from a split")
    siblings = [each for each in getattr(syntax.parent(target), "elts", ()) if isinstance(each, ast.Name)]
    spare = [each.id for each in siblings if not each.id.startswith("_") and not _is_read(each)]
    if len(spare) < len(groups) - 1 or any(syntax.text(key) != syntax.text(keys[0]) for key in keys):
        raise Decline("too few keys are spare")
    pairs = list(zip(groups if len(spare) >= len(groups) else groups[1:], spare, strict=False))
    listed = wording.quoted(name for _, name in pairs)
    edits = [basic.replace(key, name) for group, name in pairs for key in group]
    return basic.patch(f"use {listed}, which nothing reads", edits, oracle="draws")


def split_first(groups: Groups) -> Patch:
    keys = [key for group in groups for key in group]
    key, spelled = keys[0], syntax.text(keys[0])
    first = _statement_above(keys)
    is_rebound = any(
        isinstance(getattr(node, "ctx", None), ast.Store) and syntax.text(node) == spelled
        for node in (() if first is syntax.statement(key) else ast.walk(first))
    )
    if is_rebound or any(
        syntax.text(each) != spelled or syntax.function(each) is not syntax.function(first) for each in keys
    ):
        raise Decline("the uses do not share one name for the key")
    if any(
        loop.binds(key)
        for each in keys
        for loop in loops.around(each)
        if first not in ast.walk(loop.node) or first is loop.node
    ):
        raise Decline("the key does not exist before the loop")
    parts: list[str] = []
    for group in groups:
        wanted = f"{min(loops.assigned_by(syntax.statement(group[0])) - {'self', spelled}, default='sub').lower()}_key"
        parts.append(names.fresh(wanted if wanted not in parts else f"{wanted}_{len(parts) + 1}", first))
    advances = _is_assignable(key) and not any(loops.around(first)) and _outlives(key, keys)
    targets = [spelled] * advances + parts
    imports = Imports(first)
    count = f", {len(targets)}" if len(targets) > 2 else ""
    line = f"{', '.join(targets)} = {imports.spell('jax.random.split')}({spelled}{count})"
    edits = [basic.replace(key, part) for group, part in zip(groups, parts, strict=True) for key in group]
    edits.insert(0, basic.insert_before(first, line))
    return basic.patch(f"split `{spelled}`, and give each use its own part", imports.edits, edits, oracle="draws")


def fold_in_numbers(groups: Groups) -> Patch:
    imports = Imports(groups[0][0])
    fold_in = imports.spell("jax.random.fold_in")
    edits = [basic.wrap(key, f"{fold_in}(", f", {number})") for number, group in enumerate(groups) for key in group]
    return basic.patch("fold a different number into the key for each use", imports.edits, *edits, oracle="draws")


def advance(hop: Hop) -> Patch:
    """Keeps a new key in the old one's place at each use."""
    key = hop.key
    if key is None or not hop.passes_key or not _is_assignable(key) or isinstance(syntax.function(key), ast.Lambda):
        raise Decline("the key cannot be assigned to here")
    spelled, statement = syntax.text(key), syntax.statement(key)
    if any(statement in syntax.ancestors(loop.node) or statement is loop.node for loop in loops.around(key)):
        raise Decline("a comprehension has no room for a statement")
    title = f"keep a new key in `{spelled}` each time"
    if spare := spare_part(hop):
        return basic.patch(title, basic.replace(spare, spelled), oracle="draws")
    imports, part = Imports(statement), names.fresh("subkey", statement)
    line = f"{spelled}, {part} = {imports.spell('jax.random.split')}({spelled})"
    edits = [basic.insert_before(statement, line), basic.replace(key, part)]
    return basic.patch(title, imports.edits, edits, oracle="draws")


def spare_part(hop: Hop) -> ast.Name | None:
    """The first part of a split, if nothing reads it."""
    match syntax.parent(hop.call):
        case ast.Assign(targets=[ast.Tuple(elts=[ast.Name() as first, *_])]) if random_function(hop.call) == "split":
            return first if first.id == "_" or not _is_read(first) else None
    return None


def fold_in_turn(hop: Hop, loop: PythonLoop) -> Patch:
    if hop.key is None or not hop.passes_key:
        raise Decline("the loop does not pass the key")
    imports = Imports(hop.call)
    turn, numbering = _turn(loop)
    edits = basic.wrap(hop.key, f"{imports.spell('jax.random.fold_in')}(", f", {turn})")
    return basic.patch(f"fold `{turn}` into the key", imports.edits, numbering, edits, oracle="draws")


def pass_key(hop: Hop, loop: PythonLoop) -> Patch:
    """The function takes its key from a global, a fixed seed or its instance: it becomes an argument."""
    reached = callees.callee(hop.call.func)
    source = origin(hop.key) if hop.key and not hop.passes_key else None
    if reached is None or source is None or syntax.function(source) is not reached.function or reached.partials:
        raise Decline("the key is not read by the function that the loop calls")
    function = reached.function
    is_global = isinstance(source, ast.Name) and names.scope_of(source.id, source) in (None, syntax.function(hop.call))
    is_fixed = isinstance(source, ast.Call) and is_seed(source) and isinstance(source.args[0], ast.Constant)
    field = _field_outside(source, function, hop.call) if reached.bound else None
    if not (is_global or is_fixed or field) or transformations.calls_to(function) != [hop.call]:
        raise Decline("other callers would have no key to pass")
    if any(each.kind not in ("jit", "grad", "value_and_grad") for each in reached.transformations):
        raise Decline("a transformation counts the arguments")
    if len(hop.call.args) + reached.bound != len(syntax.positional_parameters(function)) - len(function.args.defaults):
        raise Decline("the call does not pass its arguments in order")
    imports = Imports(hop.call)
    turn, numbering = _turn(loop)
    name = syntax.text(source) if is_global else names.fresh("step_key", source)
    value = f"{imports.spell('jax.random.fold_in')}({field or syntax.text(source)}, {turn})"
    edits = [
        calls.add_parameters(function, [name]),
        basic.replace(source, name),
        calls.change_arguments(hop.call, insert={len(hop.call.args): value}),
    ]
    return basic.patch("pass a new key on every turn", imports.edits, numbering, edits, oracle="draws")


def _field_outside(source: ast.expr, method: syntax.Function, call: ast.Call) -> str | None:
    """A method's `self.key` as its caller spells it."""
    match source:
        case ast.Attribute(ast.Name(owner), field) if [owner] == syntax.positional_parameters(method)[:1]:
            is_named = isinstance(call.func, ast.Attribute) and call.func.attr == syntax.name(method)
            return f"{syntax.text(call.func).rpartition('.')[0] if is_named else syntax.text(call.func)}.{field}"
    return None


def _turn(loop: PythonLoop) -> tuple[str, list[Edit]]:
    """A name for the number of the turn, and the edits that provide it."""
    if loop.header is None:
        raise Decline("a `while` loop does not count its turns")
    target, source = loop.header.target, loop.header.iter
    counter = syntax.text(source.func) if isinstance(source, ast.Call) else ""
    index = target.elts[0] if counter == "enumerate" and isinstance(target, ast.Tuple) else target
    name = names.fresh("i", loop.node)
    if counter in ("range", "enumerate") and isinstance(index, ast.Name):
        return (name, [basic.replace(index, name)]) if index.id == "_" else (index.id, [])
    is_bare = isinstance(target, ast.Tuple) and not syntax.text(target).startswith("(")
    return name, [
        *basic.wrap(target, f"{name}, " + "(" * is_bare, ")" * is_bare),
        *basic.wrap(source, "enumerate(", ")"),
    ]


def _is_assignable(key: ast.expr) -> bool:
    """A new key stored there is the one that the next use reads."""
    if isinstance(key, ast.Name):
        return is_local(key) or syntax.function(key) is None
    cls = names.class_of(key.value) if isinstance(key, ast.Attribute) and isinstance(key.value, ast.Name) else None
    return cls is not None and not classes.is_frozen(cls)


def _outlives(key: ast.expr, uses: Sequence[ast.expr]) -> bool:
    function = syntax.function(key)
    later = (node for node in ast.walk(function) if isinstance(node, ast.Name) and node not in uses) if function else ()
    is_read_later = any(node.id == syntax.text(key) and node.lineno > key.lineno for node in later)
    return function is None or is_read_later


def _is_read(target: ast.Name) -> bool:
    scope = syntax.scope(target)
    return any(isinstance(n, ast.Name) and n.id == target.id and isinstance(n.ctx, ast.Load) for n in ast.walk(scope))


def _statement_above(nodes: Sequence[ast.AST]) -> ast.stmt:
    """The first statement of the innermost block that holds all the nodes."""
    first = min(nodes, key=lambda node: syntax.span(node).start)
    for statement in (each for each in syntax.ancestors(first) if isinstance(each, ast.stmt)):
        block = syntax.block(statement)
        if all(any(above in block for above in syntax.ancestors(node)) for node in nodes):
            return statement
    raise Decline("the uses lie in different cells or files")
