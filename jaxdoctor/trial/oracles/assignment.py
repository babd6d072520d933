"""Gives item assignment on a JAX array the meaning that it has in NumPy, for the uncompiled reference."""

from __future__ import annotations

import ast

from jaxdoctor.source import syntax


class FunctionalUpdates(ast.NodeTransformer):
    """Rebinding the owner stands in for changing it, wherever no other name could have seen the change."""

    def __init__(self) -> None:
        self._local: set[str] | None = None  # None outside functions

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        outer = self._local
        stored = (name for name in syntax.walk_scope(node) if isinstance(name, ast.Name))
        self._local = {name.id for name in stored if isinstance(name.ctx, ast.Store)}
        if syntax.results(node):  # one that returns nothing is called to change its argument
            self._local |= {parameter.arg for parameter in syntax.parameters(node)}
        self.generic_visit(node)
        self._local = outer
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        return self._rewritten(node, node.targets[0], node.value) if len(node.targets) == 1 else node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        return self._rewritten(node, node.target, ast.BinOp(node.target, node.op, node.value))

    def _rewritten(self, statement: ast.stmt, target: ast.expr, value: ast.expr) -> ast.AST:
        if not isinstance(target, ast.Subscript):
            return statement
        owner = target.value
        is_rebindable = isinstance(owner, ast.Attribute | ast.Subscript) or (
            isinstance(owner, ast.Name) and (self._local is None or owner.id in self._local)
        )
        if not is_rebindable or any(isinstance(part, ast.Call) for part in ast.walk(owner)):
            return statement
        text = ast.unparse(owner)
        update = f"{text}.at{ast.unparse(ast.Subscript(ast.Name(''), target.slice))}.set({ast.unparse(value)})"
        test = ast.parse(f'isinstance({text}, __import__("jax").Array)', mode="eval").body
        functional = ast.parse(f"{text} = {update}").body[0]
        for node in (*ast.walk(test), *ast.walk(functional)):
            ast.copy_location(node, statement)
        return ast.copy_location(ast.If(test, [functional], [statement]), statement)
