"""The basic text edits, and the joining of edits into a patch."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from dataclasses import replace as changed

from jaxdoctor.report import Edit, Oracle, Patch, Span
from jaxdoctor.source import syntax
from jaxdoctor.source.document import Document

_ATOMS = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.Constant, ast.List, ast.Dict, ast.ListComp)
CALLBACK_NOTE = (
    "Each value is copied to the host. On an accelerator, call `jax.effects_barrier()` before you read them."
)


class Decline(Exception):
    """No edit is sure to be right here. The finding gives advice instead."""


def patch(
    title: str, *edits: Edit | Iterable[Edit], oracle: Oracle = "none", note: str = "", differs_by_design: bool = False
) -> Patch:
    """Repeated edits count once, and insertions at one place are joined in the order given."""
    flat = dict.fromkeys(edit for group in edits for edit in ([group] if isinstance(group, Edit) else group))
    merged: list[Edit] = []
    for edit in sorted(flat, key=lambda e: (e.span.path or "", e.span.cell or 0, e.span.start, bool(e.old))):
        last = merged[-1] if merged and merged[-1].span.origin == edit.span.origin else None
        if last and last.span.start == edit.span.start and not last.old:
            merged[-1] = changed(edit, new=last.new + edit.new)
        elif last and edit.span.start < last.span.end:
            raise Decline("the edits overlap")
        elif edit.old != edit.new:
            merged.append(edit)
    if not merged:
        raise Decline("nothing to change")
    return Patch(title, tuple(merged), oracle, note, differs_by_design=differs_by_design)


def replace(node: ast.AST, new: str) -> Edit:
    return replace_span(syntax.document(node), syntax.span(node), new)


def replace_span(document: Document, span: Span, new: str) -> Edit:
    return Edit(span, document.text_at(span), new)


def insert(document: Document, position: tuple[int, int], new: str) -> Edit:
    return Edit(document.span(position, position), "", new)


def wrap(node: ast.AST, before: str, after: str) -> list[Edit]:
    """Puts text around a node, which leaves the node itself free for other edits."""
    span, document = syntax.span(node), syntax.document(node)
    return [insert(document, span.start, before), insert(document, span.end, after)]


def insert_before(statement: ast.stmt, code: str) -> Edit:
    """Adds lines above a statement and its decorators, at its indentation."""
    _require_own_line(statement)
    return insert(syntax.document(statement), (syntax.first_line(statement), 0), _beside(statement, code) + "\n")


def insert_after(statement: ast.stmt, code: str) -> Edit:
    """Adds lines below a statement and any comment that ends it, at its indentation."""
    _require_own_line(statement)
    document, line = syntax.document(statement), syntax.span(statement).end_line
    return insert(document, (line, len(document.lines[line - 1])), "\n" + _beside(statement, code))


def remove(statement: ast.stmt) -> Edit:
    """Deletes a statement's lines. Its comment stays, and `pass` stands in where the block would be empty."""
    _require_own_line(statement)
    document, span = syntax.document(statement), syntax.span(statement)
    if syntax.block(statement) == [statement]:
        return replace(statement, "pass")
    rest = document.lines[span.end_line - 1][span.end_column :]
    if rest.strip() or span.end_line == len(document.lines):
        gap = len(rest) - len(rest.lstrip(" ;"))
        return replace_span(document, document.span(span.start, (span.end_line, span.end_column + gap)), "")
    return replace_span(document, document.span((span.line, 0), (span.end_line + 1, 0)), "")


def indent(code: str, prefix: str) -> str:
    """Indents code that was written with four spaces a level, in tabs where the prefix has them."""
    lines = code.split("\n")
    if "\t" in prefix:
        lines = ["\t" * ((len(line) - len(line.lstrip(" "))) // 4) + line.lstrip(" ") for line in lines]
    return "\n".join(prefix + line if line else line for line in lines)


def operand(node: ast.AST) -> str:
    """A node's text, in brackets unless it binds tightly enough to stand beside any operator."""
    return syntax.text(node) if isinstance(node, _ATOMS) else f"({syntax.text(node)})"


def _beside(statement: ast.stmt, code: str) -> str:
    """Indents code to stand beside a statement, by the step that the document's first block takes."""
    blocks = (node for node in syntax.document(statement).tree.body if isinstance(getattr(node, "body", None), list))
    steps = (syntax.indentation(vars(node)["body"][0]).removeprefix(syntax.indentation(node)) for node in blocks)
    step = next(filter(None, steps), "    ")
    if step == "\t" or all(len(margin) % 4 == 0 for margin in re.findall("(?m)^ +", code)):  # else it is the user's own
        code = re.sub("(?m)^(    )+", lambda found: step * (len(found[0]) // 4), code)
    return indent(code, syntax.indentation(statement))


def _require_own_line(statement: ast.stmt) -> None:
    if len(syntax.indentation(statement)) != syntax.span(statement).column:
        raise Decline("the statement shares its line")
