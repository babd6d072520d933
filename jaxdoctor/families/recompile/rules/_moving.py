"""Moves code out of the loop or function that repeats it, to stand above an anchor."""

from __future__ import annotations

import ast
import textwrap
from collections.abc import Sequence
from dataclasses import replace

from jaxdoctor.report import Edit
from jaxdoctor.rewrite import basic, calls
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.source import callees, edits, loops, names, syntax, transformations


def anchor_for(node: ast.AST) -> ast.stmt:
    """The statement to put it before: the outermost loop of its function, or else the top-level one around it."""
    start = syntax.parent(node) if node in getattr(syntax.parent(node), "decorator_list", ()) else node
    assert start is not None
    repeating = list(loops.around(start))
    if repeating:
        return syntax.statement(repeating[-1].node)
    if syntax.function(start) is None:
        raise Decline("nothing here repeats it")
    return syntax.top_level(node)


def put_above(anchor: ast.stmt, code: str) -> Edit:
    return basic.insert_before(anchor, code if isinstance(anchor, ast.For | ast.While) else code + "\n")


def definition_to_move(function: syntax.Function, anchor: ast.stmt) -> ast.FunctionDef | None:
    if not isinstance(function, ast.FunctionDef) or anchor not in syntax.ancestors(function):
        return None
    if syntax.function(function) and not syntax.function(anchor) and names.bindings(function.name, anchor):
        raise Decline("its name is taken out there")
    return function


def take_as_parameters(function: syntax.Function, closed: list[str], index: int | None = None) -> list[Edit]:
    """Unless they must stand at an index, the `rate` of `lambda x, rate=rate:` only loses its default."""
    optional = function.args.args[len(syntax.required_parameters(function)) :]
    edits, added = [], list(closed)
    for parameter, default in zip(optional, function.args.defaults, strict=False) if index is None else ():
        if parameter.arg not in added or syntax.text(default) != parameter.arg:
            break
        added.remove(parameter.arg)
        span = syntax.document(function).span(syntax.span(parameter).end, syntax.span(default).end)
        edits.append(basic.replace_span(syntax.document(function), span, ""))
    if syntax.names_in(function.args) & set(added):
        raise Decline("a default would be read before its value exists")
    return [*edits, calls.add_parameters(function, added, index)] if added else edits


def reads(code: ast.AST) -> list[ast.Name]:
    return [node for node in ast.walk(code) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)]


def unavailable(code: Sequence[ast.AST], anchor: ast.stmt) -> list[str]:
    """The names that the code reads and that do not exist, or may change, above the anchor."""
    found = []
    for use in (use for part in code for use in reads(part)):
        bound = names.bindings(use.id, use)
        holders = {above for binding in bound for above in syntax.ancestors(binding)}
        is_variable = len(bound) > 1 and all(isinstance(binding, ast.Name) for binding in bound)
        may_change = is_variable and not isinstance(anchor, ast.For | ast.While)
        if holders.isdisjoint(code) and (anchor in holders or may_change):
            found.append(use.id)
        elif holders.isdisjoint(code) and _reads_what_changes(use, anchor):
            raise Decline(f"`{use.id}` would keep the values of the first iteration")
    return list(dict.fromkeys(found))


def _reads_what_changes(helper: ast.Name, anchor: ast.stmt) -> bool:
    """Whether a function from outside the anchor, or one that it calls, reads a variable that the anchor sets."""
    reached = callees.callee(helper)
    uses = (use for helper in transformations.reachable(reached.function) for use in reads(helper)) if reached else ()
    return any(anchor in syntax.ancestors(binding) for use in uses for binding in names.bindings(use.id, use))


def text_with(node: ast.AST, changes: list[Edit]) -> str:
    """A node's text, decorators included, after those of the edits that lie in it."""
    document, span = syntax.document(node), syntax.span(node)
    if isinstance(node, ast.FunctionDef):
        span = replace(span, line=syntax.first_line(node), column=0)
    own = [edit for edit in changes if span.start <= edit.span.start and edit.span.end <= span.end]
    changed = edits.apply(document.text, own)
    tail = len(document.text) - document.offset(span.end)
    return textwrap.dedent(changed[document.offset(span.start) : len(changed) - tail])


def remove(definition: ast.FunctionDef) -> Edit:
    document, span = syntax.document(definition), syntax.span(definition)
    end = span.end_line + 1
    while end < len(document.lines) and not document.lines[end - 1].strip():
        end += 1
    return basic.replace_span(document, document.span((syntax.first_line(definition), 0), (end, 0)), "")
