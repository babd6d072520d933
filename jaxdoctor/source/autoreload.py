"""IPython 9's `%autoreload` compiles a changed function from `ast.unparse`, under its file's name but not its lines."""

from __future__ import annotations

import ast
import os
import sys
import textwrap
from dataclasses import replace

from jaxdoctor.compat import libraries
from jaxdoctor.evidence.core import Site
from jaxdoctor.source import syntax
from jaxdoctor.source.document import Document


def _is_loaded() -> bool:
    return libraries.AUTORELOAD_MODULE in sys.modules


def is_up_to_date(module: str, path: str) -> bool:
    """Whether it has taken in the file as it is now. It does so in place, so the module shows no sign of a reload."""
    shell = sys.modules["IPython"].get_ipython() if _is_loaded() else None
    reloader = libraries.autoreloader(shell) if shell else None
    seen, failed = getattr(reloader, "modules_mtimes", {}), getattr(reloader, "failed", {})
    return module in seen and seen[module] == os.path.getmtime(path) != failed.get(path)


def may_have_moved(site: Site) -> bool:
    return _is_loaded() and site.function != "<module>"


def in_file(site: Site, file: Document) -> Site:
    """The site with the file's positions, if it lies in such a function."""
    is_method = site.function.startswith(f"{libraries.AUTORELOAD_CLASS}.")
    names = site.function.split(".")[is_method:]
    functions = [node for node in file.nodes if isinstance(node, syntax.Function)]
    if not is_method and any(_is_function_of(node, site) for node in functions):
        return site
    for function in functions:
        if syntax.name(function) == names[0] and (syntax.owner(function) is not None) == is_method:
            originals = _originals(function, is_method)
            inner = next((node for node in originals if _is_function_of(node, site)), None)
            start, end = (site.line, site.column or 0), (site.end_line, site.end_column or 0)
            if inner is not None:
                # `ast.walk` goes breadth first, so the last is the innermost.
                *_, node = inner, *(node for node in originals if syntax.encloses(node, start, end))
                at = vars(originals[node])
                return replace(
                    site,
                    function=".".join(names),
                    first_line=_first_line(originals[inner]),
                    line=at["lineno"],
                    end_line=at["end_lineno"],
                    column=at["col_offset"],
                    end_column=at["end_col_offset"],
                )
    return site


def _originals(function: syntax.Function, is_method: bool) -> dict[ast.AST, ast.AST]:
    """For each node of the text that was compiled, the file's node."""
    text = ast.unparse(function)
    tree = ast.parse(f"class {libraries.AUTORELOAD_CLASS}:\n{textwrap.indent(text, '    ')}" if is_method else text)
    compiled = vars(tree.body[0])["body"][0] if is_method else tree.body[0]
    pairs = zip(ast.walk(compiled), ast.walk(function), strict=False)
    return {node: original for node, original in pairs if hasattr(node, "lineno") and type(node) is type(original)}


def _is_function_of(node: ast.AST, site: Site) -> bool:
    name = site.function.rpartition(".")[2]
    return isinstance(node, syntax.Function) and syntax.name(node) == name and _first_line(node) == site.first_line


def _first_line(node: ast.AST) -> int:
    assert isinstance(node, syntax.Function)
    return syntax.first_line(node)
