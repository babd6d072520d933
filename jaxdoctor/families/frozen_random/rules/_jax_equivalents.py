"""The `jax.random` call that draws what a NumPy, SciPy or standard-library call draws."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from jaxdoctor.families.frozen_random.rules._host_draws import HostDraw
from jaxdoctor.report import Edit
from jaxdoctor.rewrite import basic, containers
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.source import names, routes, syntax


@dataclass(frozen=True)
class _Equivalent:
    parameters: str  # in order, with defaults: "low=0.0 high=1.0 size"
    code: str  # `R` is jax.random; `loc` and `scale` are applied to the result


_NORMAL = _Equivalent("loc scale size", "R.normal({key}, {size})")
_UNIT = _Equivalent("size dtype", "R.uniform({key}, {size})")
_UNIFORM = _Equivalent("low=0.0 high=1.0 size", "R.uniform({key}, {size}, minval={low}, maxval={high})")
_INTEGERS = _Equivalent("low high size dtype", "R.randint({key}, {size}, {low}, {high})")
_NOT_ELEMENTWISE = ("choice", "permutation", "shuffle", "randint", "integers")
_EQUIVALENTS = {
    "numpy": {
        **dict.fromkeys(("random", "random_sample", "rand"), _UNIT),
        **dict.fromkeys(("standard_normal", "randn"), _Equivalent("size dtype", _NORMAL.code)),
        **dict.fromkeys(("randint", "integers"), _INTEGERS),
        "normal": _NORMAL,
        "uniform": _UNIFORM,
        "laplace": _Equivalent("loc scale size", "R.laplace({key}, {size})"),
        "gumbel": _Equivalent("loc scale size", "R.gumbel({key}, {size})"),
        "exponential": _Equivalent("scale size", "R.exponential({key}, {size})"),
        "gamma": _Equivalent("shape scale size", "R.gamma({key}, {shape}, {size})"),
        "beta": _Equivalent("a b size", "R.beta({key}, {a}, {b}, {size})"),
        "poisson": _Equivalent("lam=1.0 size", "R.poisson({key}, {lam}, {size})"),
        "binomial": _Equivalent("n p size", "R.binomial({key}, {n}, {p}, {size}).astype(int)"),
        "permutation": _Equivalent("x", "R.permutation({key}, {x})"),
        "shuffle": _Equivalent("x", "{x} = R.permutation({key}, {x})"),
        "choice": _Equivalent("a size replace=True p=None", "R.choice({key}, {a}, {size}, replace={replace}, p={p})"),
    },
    "stdlib": {
        "random": _UNIT,
        "uniform": _UNIFORM,
        **dict.fromkeys(("gauss", "normalvariate"), _Equivalent("loc scale", _NORMAL.code)),
        "randint": _Equivalent("a b", "R.randint({key}, (), {a}, {b} + 1)"),
        "randrange": _Equivalent("low high", _INTEGERS.code),
        "choice": _Equivalent("a", "R.choice({key}, {a})"),
        "sample": _Equivalent("a k", "R.choice({key}, {a}, ({k},), replace=False)"),
    },
    "scipy": {
        "norm": _NORMAL,
        "uniform": _Equivalent("loc scale size", _UNIT.code),
        "expon": _Equivalent("loc scale size", "R.exponential({key}, {size})"),
        "laplace": _Equivalent("loc scale size", "R.laplace({key}, {size})"),
        "bernoulli": _Equivalent("p loc size", "R.bernoulli({key}, {p}, {size}).astype(int)"),
    },
}


def with_key(draw: HostDraw, key: str, imports: Imports) -> list[Edit]:
    form = _EQUIVALENTS[draw.style].get(draw.method)
    if form is None:
        raise Decline("jax.random has no plain equivalent")
    given = _arguments(draw, form)
    spelled = {
        name: default
        for name, _, default in (parameter.partition("=") for parameter in form.parameters.split())
        if default
    }
    spelled |= {name: basic.operand(node) if name == "b" else syntax.text(node) for name, node in given.items()}
    if draw.method == "shuffle" and not (isinstance(x := given.get("x"), ast.Name) and names.scope_of(x.id, x)):
        raise Decline("others may see the shuffled array")
    if form.code == _INTEGERS.code and "high" not in given:
        spelled |= {"low": "0", "high": spelled.get("low", "")}
    if draw.method in ("choice", "sample") and "a" in given:
        spelled["a"] = _population(given["a"], imports)
    spelled["size"] = _shape(draw, given, imports)
    try:
        code = form.code.replace("R.", imports.spell("jax.random") + ".").format(key=key, **spelled)
    except KeyError:
        raise Decline("an argument is missing") from None
    code = code.replace(", replace=True", "").replace(", p=None", "").replace(f"({key}, ())", f"({key})")
    scale, loc = (given.get(name) for name in ("scale", "loc"))
    scaled = f"{basic.operand(scale)} * {code}" if scale and getattr(scale, "value", None) != 1 else code
    shifted = f"{basic.operand(loc)} + {scaled}" if loc and getattr(loc, "value", None) != 0 else scaled
    needs_brackets = shifted != code and not _stands_alone(draw.call)
    return [basic.replace(draw.call, f"({shifted})" if needs_brackets else shifted), *_indexed(draw.call, imports)]


def _arguments(draw: HostDraw, form: _Equivalent) -> dict[str, ast.expr]:
    if draw.method in ("rand", "randn"):
        return {}
    parameters = [parameter.partition("=")[0] for parameter in form.parameters.split()]
    given = dict(zip(parameters, draw.call.args, strict=False))
    given |= {keyword.arg or "": keyword.value for keyword in draw.call.keywords if keyword.arg != "random_state"}
    is_plain = len(draw.call.args) <= len(parameters) and not any(isinstance(a, ast.Starred) for a in draw.call.args)
    if not is_plain or set(given) - set(parameters):
        raise Decline("jax.random has no such option")
    return given


def _shape(draw: HostDraw, given: dict[str, ast.expr], imports: Imports) -> str:
    if draw.method in ("rand", "randn"):
        match draw.call.args:
            case [ast.Starred(value=whole)]:
                return syntax.text(whole)
            case sizes:
                return containers.spell_tuple(map(syntax.text, sizes))
    if size := given.get("size"):
        return f"({syntax.text(size)},)" if _is_length(size) else syntax.text(size)
    # Without a size, NumPy draws one number for each element of the parameters.
    is_elementwise = draw.style != "stdlib" and draw.method not in _NOT_ELEMENTWISE
    arrays = [syntax.text(node) for name, node in given.items() if name != "dtype" and not _is_number(node)]
    if not (is_elementwise and arrays):
        return "()"
    return f"{imports.spell('jax.numpy.shape')}({' + '.join(arrays)})"


def _is_length(size: ast.expr, depth: int = 3) -> bool:
    """NumPy takes a number for a shape, and `jax.random` not everywhere."""
    match made := names.resolve(size):
        case ast.Constant(int()) | ast.Call(ast.Name("len" | "int")) | ast.Attribute(_, "size"):
            return True
        case ast.Subscript(ast.Attribute(_, "shape"), index):
            return not isinstance(index, ast.Slice)
        case ast.BinOp(left, _, right):
            return _is_length(left, depth) and _is_length(right, depth)
        case ast.arg() if depth:
            return any(_is_length(argument, depth - 1) for argument in routes.passed_for(made))
    return False


def _is_number(node: ast.expr) -> bool:
    return isinstance(names.resolve(node.operand if isinstance(node, ast.UnaryOp) else node), ast.Constant)


def _population(node: ast.expr, imports: Imports) -> str:
    match names.resolve(node):
        case ast.Call(func=ast.Name(id="range"), args=[count]) as made if made is node:
            return syntax.text(count)
        case ast.List() | ast.Tuple() | ast.Call(func=ast.Name(id="range" | "list")):
            return f"{imports.spell('jax.numpy.array')}({syntax.text(node)})"
    return syntax.text(node)


def _stands_alone(call: ast.Call) -> bool:
    above = syntax.parent(call)
    is_summand = isinstance(above, ast.BinOp) and isinstance(above.op, ast.Add)
    return is_summand or isinstance(above, ast.stmt | ast.keyword | ast.Tuple | ast.Call | ast.Lambda)


def _indexed(call: ast.Call, imports: Imports) -> list[Edit]:
    """A NumPy array from outside cannot be indexed by the tracer that the draw has become."""
    function = syntax.function(call)
    edits = []
    for node in syntax.walk_scope(function) if function else ():
        if (
            isinstance(node, ast.Subscript)
            and isinstance(table := node.value, ast.Name)
            and not names.scope_of(table.id, node)
        ):
            made = names.resolve(table)
            is_jax = names.maker(made).startswith("jax.")
            indices = (names.resolve(part) for part in ast.walk(node.slice) if isinstance(part, ast.Name | ast.Call))
            if not is_jax and any(call in ast.walk(index) for index in indices):
                edits += basic.wrap(table, f"{imports.spell('jax.numpy.asarray')}(", ")")
    return edits
