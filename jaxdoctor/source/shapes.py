"""Reads the sizes that an expression spells out for its array, and knows which functions keep a shape."""

from __future__ import annotations

import ast

from jaxdoctor.source import dataflow, names, placeholders, syntax

# Functions that are told their result's shape, and the position of that argument.
_SHAPE_POSITIONS = {"zeros": 0, "ones": 0, "empty": 0, "full": 0, "reshape": 1, "broadcast_to": 1}
_DRAW_POSITIONS = {"normal": 1, "uniform": 1, "randint": 1, "bernoulli": 2}
_TAKE_MEMBERS = ("array", "asarray", "convert_to_tensor")
ELEMENTWISE = (
    *("abs", "square", "sqrt", "exp", "log", "log1p", "log2", "log10", "sin", "cos", "tanh", "sign", "power"),
    *("maximum", "minimum", "clip", "where", "astype", "relu", "sigmoid", "softplus", "log_sigmoid"),
    *("add", "subtract", "multiply", "divide", "logaddexp"),
    *("sigmoid_binary_cross_entropy", "l2_loss", "squared_error", "huber_loss"),
)


def written(node: ast.AST | None) -> list[ast.expr] | None:
    """The sizes in `zeros((n, 3))`, `normal(key, (n,))`, `x.reshape(n, 3)`, `arange(n)` and `array([a, b])`."""
    if not isinstance(node, ast.Call):
        return None
    name, first = placeholders.array_function(node), syntax.argument(node, 0)
    if name in _SHAPE_POSITIONS:
        return _sizes(syntax.argument(node, _SHAPE_POSITIONS[name], "shape"))
    if names.maker(node).startswith("jax.random.") and dataflow.called(node) in _DRAW_POSITIONS:
        return _sizes(syntax.argument(node, _DRAW_POSITIONS[dataflow.called(node)], "shape"))
    if name is None and dataflow.called(node) == "reshape":
        return _sizes(first) if len(node.args) == 1 else list(node.args)
    if name in ("arange", "eye") and first and len(node.args) == 1:
        return [_whole(first)] * (1 + (name == "eye"))
    if name == "linspace" and (count := syntax.argument(node, 2, "num")):
        return [count]
    if isinstance(first, ast.List) and name and (name in _TAKE_MEMBERS or name[-1].isdigit()):
        return _lengths(first)
    return None


def _sizes(shape: ast.expr | None) -> list[ast.expr] | None:
    made = names.resolve(shape) if shape else None
    return placeholders.sizes_in(made if isinstance(made, ast.Tuple) else shape)


def _whole(count: ast.expr) -> ast.expr:
    return ast.Constant(int(count.value)) if isinstance(count, ast.Constant) and type(count.value) is float else count


def _lengths(display: ast.List) -> list[ast.expr] | None:
    if any(isinstance(member, ast.Starred) for member in display.elts):
        return None
    inner = _lengths(display.elts[0]) if display.elts and isinstance(display.elts[0], ast.List) else None
    return [ast.Constant(len(display.elts)), *(inner or ())]
