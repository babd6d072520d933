"""Patches that let a compiled function see a change."""

from __future__ import annotations

import ast
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from jaxdoctor import wording
from jaxdoctor.families.stale_capture.facts import ChangedValue, StaleCapture
from jaxdoctor.families.stale_capture.rules import _reads
from jaxdoctor.families.stale_capture.rules._assignments import was_edited
from jaxdoctor.families.stale_capture.rules._reads import StaleRead
from jaxdoctor.report import Patch
from jaxdoctor.rewrite import basic, keras_variables
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.rewrite.threading import pass_in
from jaxdoctor.source import dataflow, names, syntax, transformations, wrappers

_TAKE_SIZES = ("range", "arange", "zeros", "ones", "full", "eye", "reshape", "top_k", "one_hot")


def for_changes(
    fact: StaleCapture,
    found: list[StaleRead],
    traced: list[syntax.Function],
    change: ast.AST | None,
    call: ast.AST | None,
) -> list[Callable[[], Patch]]:
    """`change` is the statement that was ignored, and `call` the one that should have seen it."""
    if fact.by_keras:
        return [partial(keras_variables.setting_as_variable, read) for stale, read in found[:1] if stale.is_data]
    is_static = not all(_reads.to_pass(*stale, traced) and not _needs_python(*stale) for stale in found)
    versions = cache(partial(_as_arguments, found, traced, fact.loop, is_static))
    passed = [partial(_pick, versions, index) for index in range(2)]
    if change is None or not was_edited(change) or syntax.function(change):
        return [*passed, partial(_trace_again, change, call, traced)]
    # The notebook as it now stands is right, and only the kernel is behind.
    again = partial(_define_again, traced)
    return [again, *passed] if is_static else [*passed, again]


def _needs_python(change: ChangedValue, read: ast.expr) -> bool:
    """A number that decides a branch or a size cannot be traced."""
    child: ast.AST = read
    for above in syntax.ancestors(read):
        is_size = dataflow.called(above) in _TAKE_SIZES and change.now.isdigit()
        if is_size or isinstance(above, ast.Slice) or getattr(above, "test", None) is child:
            return change.is_hashable
        if not isinstance(above, ast.BinOp | ast.UnaryOp | ast.Compare | ast.BoolOp | ast.Tuple):
            break
        child = above
    return False


def _pick(versions: Callable[[], list[Patch]], index: int) -> Patch:
    if index >= len(versions()):
        raise Decline("the value cannot be passed in that way")
    return versions()[index]


def _as_arguments(
    found: list[StaleRead], traced: list[syntax.Function], loop: str | None, is_static: bool
) -> list[Patch]:
    """With the argument added to every call, and with one function in front that adds it. The smaller comes first."""
    if is_static:
        groups = [[read] if change.is_hashable and not loop else [] for change, read in found]
    else:
        groups = [_reads.to_pass(change, read, traced) for change, read in found]
    groups = [[_owner_of_method(read) if is_static else read for read in group] for group in groups]
    if not all(groups) or not (reads := _all_reads([read for group in groups for read in group], traced)):
        return []
    values, kind = (
        dict.fromkeys(syntax.brief(group[0]) for group in groups),
        "static argument" if is_static else "argument",
    )
    title = f"pass {wording.quoted(values)} as {f'{kind}s' if len(values) > 1 else wording.with_article(kind)}"
    note = "outside a `jit`, the loop is then compiled on every call" if loop not in (None, "odeint") else ""
    note = "the function is compiled once for each value" if is_static else note
    patches = []
    with suppress(Decline):
        edits = pass_in(reads, is_static=is_static, kept="none")
        patches.append(basic.patch(title, edits, oracle="uncompiled", note=note))
    with suppress(Decline):
        edits = pass_in(reads, is_static=is_static, kept="compiled")
        kept = basic.patch(title, edits, oracle="uncompiled", note=note)
        patches.append(replace(kept, title=f"{title}, and keep the calls as they are") if patches else kept)
    return sorted(patches, key=lambda patch: sum(1 + edit.new.count("\n") for edit in patch.edits))


def _owner_of_method(read: ast.expr) -> ast.expr:
    """The `tx` of `tx.update`, where a library made it: an optimizer is a tuple of functions."""
    if isinstance(read, ast.Attribute) and names.maker(names.resolve(read.value)).startswith("optax."):
        return read.value
    return read


def _all_reads(wanted: list[ast.expr], traced: list[syntax.Function]) -> list[ast.expr]:
    spelled = dict.fromkeys(map(ast.unparse, wanted))
    scopes = {(syntax.text(root := syntax.root(read)), names.scope_of(syntax.text(root), root)) for read in wanted}
    return [
        node
        for function in traced
        for node in syntax.walk_scope(function)
        if isinstance(node, ast.Name | ast.Attribute | ast.Subscript)
        and ast.unparse(node) in spelled
        and ((name := syntax.text(syntax.root(node))) == "self" or (name, names.scope_of(name, node)) in scopes)
    ]


def _compiled(traced: list[syntax.Function]) -> list[syntax.Function]:
    return [function for function in traced[1:] if transformations.applied_to(function, "jit", "checkpoint")]


def _define_again(traced: list[syntax.Function]) -> Patch:
    """JAX keeps a trace by the function object, so wrapping the same one again would find the old trace."""
    statements = list(dict.fromkeys(map(syntax.top_level, (traced[0], *_compiled(traced)))))
    if any(syntax.document(statement).path or isinstance(statement, ast.ClassDef) for statement in statements):
        raise Decline("the function is not defined by a statement of its own in a cell")
    title = f"define `{syntax.name(traced[0])}` again, with no edit"
    return Patch(title, (), "uncompiled", again=tuple(map(syntax.head, statements)))


def _trace_again(change: ast.AST | None, call: ast.AST | None, traced: list[syntax.Function]) -> Patch:
    if change is None or isinstance(change, ast.For):
        raise Decline("no one statement makes the change")
    statement, imports = syntax.statement(change), Imports(change)
    if name := _only_jit(call, traced, statement):
        line, note = f"{name}.clear_cache()", f"`{name}` is compiled again, each time that this line runs"
    else:
        line = f"{imports.spell('jax.clear_caches')}()"
        note = "every compiled function is compiled again, each time that this line runs"
    edit = basic.insert_after(statement, line)
    return basic.patch("forget the old trace after the change", imports.edits, edit, oracle="uncompiled", note=note)


def _only_jit(call: ast.AST | None, traced: list[syntax.Function], at: ast.stmt) -> str | None:
    """The called name, if `jax.jit` alone keeps a trace of it and it means the same at a statement."""
    if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name) or _compiled(traced):
        return None
    is_plain = [layer.qualified for layer in transformations.layers(call.func)] == ["jax.jit"]
    inner = (wrappers.transformation(node) for function in traced for node in syntax.walk_scope(function))
    is_known = names.bindings(call.func.id, at) == [names.definition(call.func)]
    return call.func.id if is_plain and is_known and not any(inner) else None
