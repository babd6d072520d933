"""Tells a draw that is meant to happen once, such as an initial weight, from one that should advance."""

from __future__ import annotations

import ast
import re

from jaxdoctor.source import names, syntax

_SETUP = re.compile(r"(^|_)(init|initiali[sz]er?|setup|build)(_|$)")


def is_setup(function: syntax.Function) -> bool:
    """It makes initial values, or its result is cached."""
    is_cached = any("cache" in syntax.text(each) for each in getattr(function, "decorator_list", ()))
    cls = syntax.owner(function)
    is_initializer = cls is not None and any("Initializer" in syntax.text(base) for base in cls.bases)
    return is_cached or is_initializer or bool(_SETUP.search(syntax.name(function)))


def is_meant_once(node: ast.AST) -> bool:
    function = syntax.function(node)
    if function is None or is_setup(function) or _is_kept(node):
        return True
    for above in syntax.ancestors(node):
        if isinstance(above, ast.Call) and declares_parameter(above):
            return True
        if isinstance(above, ast.With) and "ensure_compile_time_eval" in syntax.text(above.items[0].context_expr):
            return True
    return False


def declares_parameter(call: ast.Call) -> bool:
    return syntax.identifier(call.func) in ("param", "Param", "variable", "add_weight", "get_parameter")


def _is_kept(node: ast.AST) -> bool:
    """Stored outside the function under a condition, as a value that is made on first use is."""
    statement = syntax.statement(node)
    if not isinstance(statement, ast.Assign) or not isinstance(syntax.parent(statement), ast.If | ast.ExceptHandler):
        return False
    root = syntax.root(target := statement.targets[0])
    is_outer = isinstance(root, ast.Name) and names.scope_of(root.id, root) is not syntax.function(node)
    return is_outer or isinstance(target, ast.Attribute)
