"""Adds parameters and arguments, and writes the parameter list of a function that only forwards its call."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping, Sequence

from jaxdoctor.report import Edit
from jaxdoctor.rewrite import calls, options
from jaxdoctor.rewrite.threading.uses import Use
from jaxdoctor.source import syntax


def add_parameters(function: syntax.Function, added: Sequence[str]) -> list[Edit]:
    """Adds parameters last, so that no position changes. After a default or `*args` they are keyword-only."""
    if not added:
        return []
    if takes_positionally(function):
        return [calls.add_parameters(function, added)]
    star = [] if function.args.vararg or function.args.kwonlyargs else ["*"]
    return [calls.append_parameters(function, ", ".join([*star, *added]))]


def takes_positionally(function: syntax.Function) -> bool:
    return not (function.args.defaults or function.args.vararg)


def add_arguments(call: ast.Call, use: Use, added: Mapping[str, str]) -> list[Edit]:
    """Passes the parameters that `add_parameters` adds, by name unless the call fills all before them in order."""
    if not added:
        return []
    if _fills_in_order(call, use):
        return [append_arguments(call, list(added.values()))]
    return [calls.change_arguments(call, keywords=added)]


def _fills_in_order(call: ast.Call, use: Use) -> bool:
    is_plain = not any(isinstance(argument, ast.Starred) for argument in call.args)
    on_instance = use.is_decorated and isinstance(call.func, ast.Attribute) and syntax.owner(use.function) is not None
    return takes_positionally(use.function) and is_plain and len(call.args) + on_instance == len(use.unbound)


def append_arguments(call: ast.Call, added: Sequence[str]) -> Edit:
    return calls.change_arguments(call, insert={len(call.args): ", ".join(added)})


def forwarding(
    use: Use, keeps_default: Callable[[str, ast.expr], bool], *, is_copy: bool = False
) -> tuple[list[str], list[str]]:
    """The parameters of a function that hands its call on to a use, and the arguments that it passes.

    Parameters whose defaults cannot be repeated are left to `*args` and `**kwargs`. A copy stands beside the
    function, and so keeps its annotations.
    """
    args = use.function.args
    positional = [*args.posonlyargs, *args.args]
    defaults = dict(zip(reversed(positional), reversed(args.defaults), strict=False))
    defaults |= {arg: value for arg, value in zip(args.kwonlyargs, args.kw_defaults, strict=True) if value}
    fixed = {keyword.arg for call in (*use.reached.partials, *use.partials) for keyword in call.keywords}
    is_open = not all(arg.arg in fixed or keeps_default(arg.arg, value) for arg, value in defaults.items())

    def declared(arg: ast.arg) -> str:
        text = syntax.text(arg) if is_copy else arg.arg
        return text if arg not in defaults else f"{text}{' = ' if ':' in text else '='}{syntax.text(defaults[arg])}"

    free = [arg for arg in positional if arg.arg in use.unbound]
    in_order = free[: next((i for i, arg in enumerate(free) if arg.arg in fixed), len(free))]
    by_name = [arg for arg in (*free[len(in_order) :], *args.kwonlyargs) if arg.arg not in fixed]
    has_rest = bool(args.vararg) or (is_open and any(arg in defaults for arg in in_order))
    if is_open:
        in_order, by_name = ([arg for arg in group if arg not in defaults] for group in (in_order, by_name))
    rest = [f"*{args.vararg.arg if args.vararg else 'args'}"] if has_rest else []
    more = [f"**{args.kwarg.arg if args.kwarg else 'kwargs'}"] if args.kwarg or is_open else []
    parameters = [*map(declared, in_order), *(rest or ["*"] * bool(by_name)), *map(declared, by_name), *more]
    return parameters, [*(arg.arg for arg in in_order), *rest, *(f"{arg.arg}={arg.arg}" for arg in by_name), *more]


def untraced_defaults(use: Use) -> Callable[[str, ast.expr], bool]:
    """A default that is left out is a plain Python value, but passed on to a transformation it would be traced."""
    static: set[int | str] = set(syntax.positional_parameters(use.function) if not use.layers else ())
    static |= {arg.arg for arg in use.function.args.kwonlyargs if not use.layers}
    if [applied.kind for applied in use.layers] == ["jit"]:
        numbers, named = options.static_arguments(use.layers[0])
        static |= {*named, *(name for number, name in enumerate(use.unbound) if number in numbers)}
    return lambda name, value: name in static and (use.reference is use.function or isinstance(value, ast.Constant))
