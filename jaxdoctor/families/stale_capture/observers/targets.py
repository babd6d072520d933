"""Finds the user's functions inside a compiled one."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from types import FunctionType, MethodType
from typing import Any, NamedTuple

from jaxdoctor.compat import jax_frames
from jaxdoctor.runtime import contents, frames, objects, values
from jaxdoctor.runtime.compiled_calls import CompiledCall
from jaxdoctor.source.ownership import is_user_class

_MOST_WRAPPERS = 16
_MOST_STATIC_PARTS = 20_000
_KERAS_METHODS = ("call", "compute_loss", "compute_loss_and_updates", "train_step", "test_step", "predict_step")


class Target(NamedTuple):
    function: FunctionType
    given: Mapping[str, Any]  # those of its arguments that are not traced


def of_call(call: CompiledCall) -> list[Target]:
    """Whoever makes the call: the user, or a library that was handed the compiled function, as SciPy's solvers are."""
    if (model := keras_model(call)) is not None:
        return _of_keras_model(model)
    outside_jax = (frames.library_of(frame.f_code.co_filename) for frame in frames.outward(call.caller))
    is_flax = next((library for library in outside_jax if library != "jax"), None) == "flax"
    statics = _statics(call)
    return of_function(call.function, statics) if call.is_users or not (is_flax or statics) else []


def has_statics(call: CompiledCall) -> bool:
    return bool(_statics(call))


def keras_model(call: CompiledCall) -> Any:
    """The model whose `fit`, `evaluate` or `predict` makes the call, or None."""
    for frame in frames.outward(call.caller):
        library = frames.library_of(frame.f_code.co_filename)
        if library not in ("jax", "keras"):
            break
        if library == "keras" and values.is_instance(model := frame.f_locals.get("self"), "keras", "Model"):
            return model
    return None


def _of_keras_model(model: Any) -> list[Target]:
    loss = values.attributes(model).get("loss")
    own = [part for part in (*contents.keras_layers(model), loss) if is_user_class(type(part))]
    methods = (values.attribute(part, name) for part in own for name in _KERAS_METHODS)
    functions: list[object] = [method for method in methods if type(method) is MethodType]
    functions += [] if is_user_class(type(loss)) else [loss]
    return [target for function in functions for target in of_function(function, {})]


def _statics(call: CompiledCall) -> dict[int | str, Any]:
    numbers = [
        number % len(call.arguments) for number in call.options.static_argnums if number < len(call.arguments) > 0
    ]
    named = [name for name in call.options.static_argnames if name in call.keywords]
    return {**{number: call.arguments[number] for number in numbers}, **{name: call.keywords[name] for name in named}}


def of_function(function: Any, statics: Mapping[int | str, Any]) -> list[Target]:
    """The user's function inside what was compiled, and those of its arguments that are not traced."""
    bound: list[Any] = []
    keywords = {name: value for name, value in statics.items() if isinstance(name, str)}
    for _ in range(_MOST_WRAPPERS):
        if type(function) is MethodType:
            function, bound = function.__func__, [function.__self__, *bound]
        elif issubclass(type(function), partial):
            function, bound, keywords = function.func, [*function.args, *bound], function.keywords | keywords
        elif (wrapped := values.attributes(function).get("__wrapped__")) is not None:
            function = wrapped
        elif (
            type(function) is not FunctionType and type(method := values.attribute(function, "__call__")) is MethodType
        ):
            function = method
        elif checked := _checked_function(function):
            function = checked
        else:
            break
    if type(function) is not FunctionType or not frames.is_user(code := function.__code__):
        # Equinox compiles one function of its own, and passes the user's as a static argument.
        walk = objects.Walk(lambda part: objects.hidden(*part) if type(part) is tuple else (), _MOST_STATIC_PARTS)
        held = (node.value for node in walk.depth_first(tuple(statics.values())))
        inner = next((part for part in held if type(part) is FunctionType and frames.is_user(part.__code__)), None)
        return [Target(inner, {})] if inner else []
    numbered = dict(enumerate(bound)) | {len(bound) + n: value for n, value in statics.items() if isinstance(n, int)}
    given = keywords | {code.co_varnames[n]: value for n, value in numbered.items() if n < code.co_argcount}
    return [Target(function, given)]


def _checked_function(function: Any) -> Any:
    """`checkify` keeps the function that it wraps in a closure."""
    is_checked = type(function) is FunctionType and function.__module__ == jax_frames.CHECKIFY_CALL.module
    return jax_frames.CHECKIFY_CALL.read(values.closed_over(function), "function") if is_checked else None
