"""How the text applies transformations to functions: `jax.jit(f)`, `@partial(jax.jit, ...)`, `lax.scan(f, ...)`."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from jaxdoctor.source import classes, names, syntax

_LIBRARIES = ("jax.", "flax.", "equinox.", "keras.", "numpyro.")
_SYNONYMS = {"remat": "checkpoint", "pjit": "jit"}
_WRAPPERS = (
    *("jit", "grad", "value_and_grad", "jacfwd", "jacrev", "jacobian", "hessian", "vmap", "pmap", "shard_map"),
    *("checkpoint", "custom_jvp", "custom_vjp", "jvp", "vjp", "linearize", "eval_shape", "make_jaxpr"),
)
# Where each transformation takes its functions: (position, keyword).
_FUNCTION_SLOTS: dict[str, tuple[tuple[int, str], ...]] = {
    **dict.fromkeys(_WRAPPERS, ((0, "fun"), (0, "f"), (0, "target"))),
    "scan": ((0, "f"), (0, "target")),
    "map": ((0, "f"),),
    "cond": ((1, "true_fun"), (2, "false_fun"), (1, "true_fn"), (2, "false_fn")),
    "switch": ((1, "branches"),),
    "while_loop": ((0, "cond_fun"), (1, "body_fun")),
    "fori_loop": ((2, "body_fun"),),
}
_MOST_LAYERS = 12


@dataclass(frozen=True)
class Transformation:
    kind: str  # "jit" for `jax.jit`, `nnx.jit` and `eqx.filter_jit` alike
    qualified: str  # "jax.jit", "flax.nnx.jit", "equinox.filter_jit"
    node: ast.expr  # the whole call or decorator
    callee: ast.expr  # the `jax.jit` in it
    options: ast.Call | None  # the call that takes its keywords; None for a bare decorator
    targets: tuple[ast.AST, ...]  # the decorated `def`, or the expressions given as functions

    @property
    def is_decorator(self) -> bool:
        return self.node in getattr(syntax.parent(self.node), "decorator_list", ())

    @property
    def is_filtered(self) -> bool:
        """One of Equinox's, which trace the arrays in their arguments and hold the rest static."""
        return "filter_" in self.qualified

    def option(self, name: str) -> ast.expr | None:
        return syntax.argument(self.options, None, name) if self.options else None


@dataclass(frozen=True)
class Callee:
    """What calling an expression comes to."""

    function: syntax.Function
    transformations: tuple[Transformation, ...]  # outermost first, its decorators included
    partials: tuple[ast.Call, ...]
    bound: bool  # a method that was looked up on an instance

    @property
    def filled(self) -> int:
        """How many of the function's first parameters the instance and the partials take."""
        return self.bound + sum(len(each.args) - 1 for each in self.partials)

    @property
    def unfilled(self) -> list[str]:
        """The positional parameters that are left for a call."""
        return syntax.positional_parameters(self.function)[self.filled :]


def transformation(node: ast.AST) -> Transformation | None:
    """The transformation that a call or decorator applies, if it is one."""
    if not isinstance(node, ast.expr):
        return None
    above = syntax.parent(node)
    if above is not None and node in getattr(above, "decorator_list", ()):
        return _configured(node, node, (above,))
    if not isinstance(node, ast.Call):
        return None
    if kind := _kind(node.func):
        slots = (syntax.argument(node, *slot) for slot in _FUNCTION_SLOTS[kind[0]])
        given = dict.fromkeys(each for slot in slots if slot for each in _elements(slot))
        return Transformation(*kind, node, node.func, node, tuple(given)) if given else None
    if isinstance(node.func, ast.Call) and len(node.args) == 1 and not transformation(node.func):
        return _configured(node, node.func, (node.args[0],))
    return None


def is_partial(node: ast.AST) -> bool:
    partials = ("functools.partial", "jax.tree_util.Partial")
    return isinstance(node, ast.Call) and bool(node.args) and names.qualified(node.func) in partials


def callee(expression: ast.AST) -> Callee | None:
    """The user's function behind an expression, through names, partials and transformations."""
    around: list[Transformation] = []
    partials: list[ast.Call] = []
    bound = False
    node: ast.AST | None = expression
    for _ in range(_MOST_LAYERS):
        if node is None:
            break
        if isinstance(node, syntax.Function):
            decorators = filter(None, map(transformation, getattr(node, "decorator_list", ())))
            return Callee(node, (*around, *decorators), tuple(partials), bound and syntax.owner(node) is not None)
        if (applied := transformation(node)) and len(applied.targets) == 1:
            around.append(applied)
            node = applied.targets[0]
        elif isinstance(node, ast.Call) and is_partial(node):
            partials.append(node)
            node = node.args[0]
        elif isinstance(node, ast.Call):
            made = names.resolve(node.func)
            bound = isinstance(made, ast.ClassDef)
            node = classes.call_method(made) if isinstance(made, ast.ClassDef) else syntax.only_result(made)
        elif isinstance(node, ast.Attribute):
            bound = not isinstance(names.resolve(node.value), ast.ClassDef)
            node = names.follow(node) or _only_method(node)
        else:
            node = names.follow(node)
    return None


def layers(expression: ast.AST) -> Iterator[Transformation]:
    """The transformations that calling an expression passes through, outermost first, whoever wrote the function."""
    if reached := callee(expression):
        yield from reached.transformations
        return
    for _ in range(_MOST_LAYERS):
        node = names.resolve(expression)
        if applied := transformation(node):
            yield applied
            expression = applied.targets[0]
        elif isinstance(node, ast.Call):  # a partial, a factory of the user's, or a class that Flax has transformed
            expression = node.args[0] if is_partial(node) else syntax.only_result(names.resolve(node.func)) or node.func
        else:
            return


def applied_to(function: syntax.Function | None, *kinds: str) -> list[Transformation]:
    """Every transformation, or those of some kinds, that is given the function, directly or through others."""
    return [
        found
        for found in (all_in_program(function) if function else ())
        if found.kind in kinds or not kinds
        if any((reached := callee(target)) and reached.function is function for target in found.targets)
    ]


def all_in_program(near: ast.AST) -> Iterator[Transformation]:
    return filter(None, map(transformation, syntax.program(near).nodes(ast.expr)))


def calls_to(function: syntax.Function) -> list[ast.Call]:
    """Every call that reaches the function with its own arguments, directly or through wrappers."""
    calls = syntax.program(function).nodes(ast.Call)
    return [call for call in calls if (reached := callee(call.func)) and reached.function is function]


def reachable(
    *functions: syntax.Function, skip: Callable[[ast.AST, syntax.Function], bool] = lambda *_: False
) -> list[syntax.Function]:
    """The functions, and those of the user's that they call or hand on, nearest first.

    `skip` is asked of each mention of a function, with that function.
    """
    found = list(dict.fromkeys(functions))
    for current in found:
        for node in syntax.walk_scope(current):
            named = isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load)
            reached = callee(node) if isinstance(node, ast.Lambda) or (named and _is_called_or_passed(node)) else None
            if reached and reached.function not in found and not skip(node, reached.function):
                found.append(reached.function)
    return found


def _is_called_or_passed(node: ast.AST) -> bool:
    return isinstance(syntax.parent(node), ast.Call | ast.keyword | ast.List | ast.Tuple)


def _kind(expression: ast.AST) -> tuple[str, str] | None:
    qualified = names.qualified(expression) or ""
    module, _, last = qualified.rpartition(".")
    kind = _SYNONYMS.get(last.removeprefix("filter_"), last.removeprefix("filter_"))
    known = qualified.startswith(_LIBRARIES) and kind in _FUNCTION_SLOTS and not module.endswith(("tree", "linalg"))
    return (kind, qualified) if known else None


def _configured(node: ast.expr, wrapper: ast.expr, targets: tuple[ast.AST, ...]) -> Transformation | None:
    """`wrapper` is `jax.jit`, `jax.jit(options)` or `partial(jax.jit, options)`."""
    options = wrapper if isinstance(wrapper, ast.Call) else None
    named = wrapper if options is None else options.args[0] if is_partial(options) else options.func
    kind = _kind(named)
    return Transformation(*kind, node, named, options, targets) if kind else None


def _elements(slot: ast.expr) -> list[ast.expr]:
    listed = names.resolve(slot)
    return listed.elts if isinstance(listed, ast.List | ast.Tuple) else [slot]


def _only_method(attribute: ast.Attribute) -> ast.AST | None:
    """For an object of unknown class, the one method of that name among the user's classes."""
    if names.qualified(attribute) or names.class_of(attribute.value) or _is_made_by_library(attribute.value):
        return None
    defined = syntax.program(attribute).nodes(ast.FunctionDef, containing=f"def {attribute.attr}")
    methods = [each for each in defined if each.name == attribute.attr and syntax.owner(each)]
    return methods[0] if len(methods) == 1 else None


def _is_made_by_library(instance: ast.expr) -> bool:
    made = names.resolve(instance)
    return isinstance(made, ast.Dict | ast.List) or bool(names.maker(made))
