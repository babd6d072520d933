"""Recognises values that only hold a place: `0`, `jnp.nan`, `jnp.zeros(3)`, `-jnp.ones_like(x)`."""

from __future__ import annotations

import ast
import math
import re

from jaxdoctor.source import names, origins, syntax

_LIBRARIES = ("jax.numpy", "numpy", "keras.ops", "math")
_FILLED = {"zeros": 0, "empty": 0, "ones": 1}
_CONSTANTS = {"nan": math.nan, "inf": math.inf}
_CONVERSION = re.compile(r"(as)?array|convert_to_tensor|(b?float|u?int|complex|bool_?)\d*")


def array_function(node: ast.AST) -> str | None:
    """The "zeros" of `jnp.zeros`, `np.zeros` or `keras.ops.zeros`, or of a call to one."""
    library, _, name = (names.qualified(node.func if isinstance(node, ast.Call) else node) or "").rpartition(".")
    return name if library in _LIBRARIES else None


def fill_value(node: ast.AST | None) -> float | None:
    """The one number that all of an expression's elements are, if its text says so."""
    match node:
        case ast.Constant(value=int() | float() as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return None if (positive := fill_value(operand)) is None else -positive
        case ast.BinOp(left=left, op=ast.Mult(), right=right):
            first, second = fill_value(left), fill_value(right)
            return None if first is None or second is None else first * second
        case ast.List(elts=members):
            found = {fill_value(member) for member in members} or {0}
            return found.pop() if len(found) == 1 else None
        case ast.Attribute():
            return _CONSTANTS.get(array_function(node) or "")
        case ast.Call(func=ast.Name(id="float"), args=[ast.Constant(value="nan" | "inf" | "-inf" as word)]):
            return float(word)
        case ast.Call() if name := (array_function(node) or "").removesuffix("_like"):
            if name == "full":
                return fill_value(syntax.argument(node, 1, "fill_value"))
            return fill_value(syntax.argument(node, 0)) if _CONVERSION.fullmatch(name) else _FILLED.get(name)
    return None


def is_literal(node: ast.AST) -> bool:
    """Whether an expression is a placeholder, or an array whose elements are written out."""
    is_converted = isinstance(node, ast.Call) and _CONVERSION.fullmatch(array_function(node) or "")
    written = syntax.argument(node, 0) if isinstance(node, ast.Call) and is_converted else None
    return isinstance(written, ast.List | ast.Tuple) or fill_value(node) is not None


def dimensions(node: ast.AST | None) -> list[ast.expr] | None:
    """The sizes that `zeros`, `ones` or `full` is given one by one."""
    if not isinstance(node, ast.Call) or array_function(node) not in (*_FILLED, "full"):
        return None
    return sizes_in(syntax.argument(node, 0, "shape"))


def sizes_in(shape: ast.expr | None) -> list[ast.expr] | None:
    """The sizes of a shape argument, where it lists them or is a single size."""
    if isinstance(shape, ast.Tuple | ast.List):
        return None if any(isinstance(size, ast.Starred) for size in shape.elts) else shape.elts
    return None if shape is None or any(map(_is_whole_shape, origins.of(shape))) else [shape]


def _is_whole_shape(node: ast.expr) -> bool:
    match node:
        case ast.BinOp(left=left, right=right):
            return _is_whole_shape(left) or _is_whole_shape(right)
        case ast.Attribute(_, "shape") | ast.Call(ast.Attribute(_, "shape")) | ast.Subscript(_, ast.Slice()):
            return True
    return isinstance(node, ast.Tuple | ast.List)
