"""Maps the positions in compiled code to the user's text."""

from __future__ import annotations

import ast
import difflib
from functools import lru_cache

from jaxdoctor.evidence.core import Site
from jaxdoctor.source import syntax
from jaxdoctor.source.document import Document


def align(ran: list[str], shown: list[str], line: int) -> tuple[int, int] | None:
    """IPython drops blank lines and indentation, and rewrites its own lines, before it compiles a cell."""
    for tag, start, end, shown_start, shown_end in _differences(tuple(ran), tuple(shown)):
        if start < line <= end and (
            tag == "equal" or (end - start == shown_end - shown_start and _is_magic(ran[line - 1]))
        ):
            found = shown_start + line - start
            return found, _indent(shown[found - 1]) - _indent(ran[line - 1])
    return None


def returned_constant(function: syntax.Function) -> str | None:
    try:
        return repr(ast.literal_eval(function.body)) if isinstance(function, ast.Lambda) else None
    except (ValueError, TypeError):
        return None


@lru_cache(maxsize=32)
def _differences(ran: tuple[str, ...], shown: tuple[str, ...]) -> list[tuple[str, int, int, int, int]]:
    matcher = difflib.SequenceMatcher(None, list(map(str.strip, ran)), list(map(str.strip, shown)), autojunk=False)
    return list(matcher.get_opcodes())


def _is_magic(line: str) -> bool:
    return "get_ipython()" in line


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def node_at(document: Document, site: Site, line: int, shift: int) -> ast.AST | None:
    end_line = line + site.end_line - site.line
    if site.column is not None and site.end_column is not None:
        start, end = (line, site.column + shift), (end_line, site.end_column + shift)
        # Not always an exact match: a method call on a line of its own starts at the method's name.
        around = [node for node in document.nodes if syntax.encloses(node, start, end)]
        if around:
            found = max(around, key=lambda node: sum(1 for _ in syntax.ancestors(node)))
            later = document.nodes[document.nodes.index(found) + 1 :] if site.next_name else []
            loads = (node for node in later if isinstance(node, ast.Name) and node.id == site.next_name)
            return next((node for node in loads if node.lineno == line), found)
    on_line = [node for node in document.nodes if isinstance(node, ast.stmt) and node.lineno == line]
    return on_line[-1] if on_line else None


def is_in_function(node: ast.AST, site: Site) -> bool:
    """Guards against a file that was edited after it was imported, and tells `%%time` cells apart."""
    name = site.function.rpartition(".")[2]
    if name.startswith("<") and name != "<lambda>":
        return True
    scopes = (above for above in (node, *syntax.ancestors(node)) if isinstance(above, syntax.Function | ast.ClassDef))
    is_file = syntax.document(node).path is not None
    return any(
        syntax.name(scope) == name and not (is_file and syntax.first_line(scope) != site.first_line) for scope in scopes
    )
