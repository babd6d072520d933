"""Whether Python itself needs a value, so that a tracer will not do. It is a guess, and never makes a finding alone."""

from __future__ import annotations

import ast

from jaxdoctor.source import dataflow, names, routes, syntax

_PYTHON_KEYWORDS = {
    *("axis", "axes", "shape", "size", "length", "n", "num", "k", "ord", "mode", "method", "keepdims", "dtype"),
    *("num_classes", "num_segments", "features", "deterministic", "use_running_average", "train", "training"),
}
# Functions and methods that need Python values, by the position from which they do.
_PYTHON_FROM = {
    **dict.fromkeys(("range", "int", "float", "bool", "getattr", "zeros", "ones", "empty", "eye", "arange"), 0),
    **dict.fromkeys(("reshape", "transpose", "split", "top_k", "one_hot", "tile", "repeat", "pad", "resize"), 1),
    **dict.fromkeys(("broadcast_to", "expand_dims", "normal", "uniform", "sum", "mean", "matrix_power"), 1),
    **dict.fromkeys(("linspace", "dynamic_slice", "dynamic_slice_in_dim", "bernoulli"), 2),
}
_MOST_DEPTH = 4


def needs_value(function: syntax.Function | None, parameter: str, depth: int = 0) -> bool:
    """Whether the function, or one that it calls, looks at the parameter or at something computed from it."""
    if function is None or depth > _MOST_DEPTH:
        return False
    declared = next((arg for arg in syntax.parameters(function) if arg.arg == parameter), None)
    uses = filter(syntax.is_load, syntax.only(ast.Name, ast.walk(function)))
    return any(is_looked_at(use, depth) for use in uses if declared in dataflow.backward_slice(use))


def is_looked_at(use: ast.AST, depth: int = 0) -> bool:
    """Whether Python needs the concrete value here, as in an `if`, a slice or a shape."""
    child = use
    for above in syntax.ancestors(use):
        if dataflow.is_static(above):
            return False
        match above:
            case ast.If(test=test) | ast.While(test=test) | ast.IfExp(test=test) | ast.Assert(test=test):
                return child is test
            case ast.Slice() | ast.BoolOp() | ast.UnaryOp(op=ast.Not()):
                return True
            case ast.Subscript(value=container) if child is not container:
                return isinstance(names.resolve(container), ast.Dict | ast.List | ast.Tuple)
            case ast.Call() if child is not above.func:
                return _wants_python(above, child.value if isinstance(child, ast.keyword) else child, depth)
            case ast.stmt() | ast.Lambda():
                return False
        child = above
    return False


def _wants_python(call: ast.Call, argument: ast.AST, depth: int) -> bool:
    route = routes.route(call)
    parameter = next((name for name, node in route.passed.items() if node is argument), "")
    if route.function:
        return needs_value(route.function, parameter, depth + 1)
    qualified = names.qualified(call.func)
    if parameter in _PYTHON_KEYWORDS or (qualified or "").startswith(("numpy.", "math.")):
        return True
    if dataflow.called(call) == "full":  # its shape comes before its value
        return argument in call.args[:1]
    is_method = isinstance(call.func, ast.Attribute) and qualified is None
    first = _PYTHON_FROM.get(syntax.identifier(call.func))
    return first is not None and argument in call.args[max(first - is_method, 0) :]
