"""Stands between the user's code and JAX's transformations, to run each one for real or as plain Python."""

from __future__ import annotations

import functools
import itertools
import sys
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any

import jax

from jaxdoctor.runtime import frames, internals, values
from jaxdoctor.runtime.hooks import AnyFunction, Hooks
from jaxdoctor.trial.oracles.uncompiled import Uncompiled

_JIT_METHODS = ("lower", "trace", "eval_shape", "clear_cache", "_cache_size")


class OffRoute(BaseException):
    """Code that had to run uncompiled was reached from a function that was left compiled."""


def substitute(owner: Any, name: str, make: Callable[[AnyFunction], AnyFunction], libraries: Sequence[str]) -> None:
    """Replaces a function for the user's code and some libraries. The others rely on how the real one behaves."""
    real = getattr(owner, name)
    stand_in = make(real)

    @functools.wraps(real)
    def chosen(*arguments: Any, **keywords: Any) -> Any:
        here = sys._getframe().f_code  # one substitute may stand in front of another
        caller = next(frame.f_code for frame in frames.outward(sys._getframe()) if frame.f_code is not here)
        is_ours = frames.is_user(caller) or frames.library_of(caller.co_filename) in libraries
        return (stand_in if is_ours else real)(*arguments, **keywords)

    setattr(owner, name, chosen)


class _Nesting(threading.local):
    depth = 0  # of the transformations that are now running
    is_inside_real = False


class Router:
    """All transformations are real until `uncompile` is called. `on_result` gets what the outermost ones return."""

    def __init__(self, on_result: Callable[[str, Any], None], jitter: bool) -> None:
        self.nesting = _Nesting()
        self._on_result = on_result
        self._plain = plain = Uncompiled(jitter)
        self._is_uncompiling = False
        self._route: Collection[str] | None = None
        wrappers: dict[str, AnyFunction] = {
            **dict.fromkeys(("jit", "checkpoint", "remat"), plain.jit),
            **dict.fromkeys(("grad", "value_and_grad"), plain.derivative),
            "vmap": plain.vmap,
        }
        for name, version in wrappers.items():
            if hasattr(jax, name):
                libraries = ["keras", "flax"] if name in ("checkpoint", "remat") else ["keras"]
                substitute(jax, name, functools.partial(self._wrapper, version), libraries)
        for name in ("cond", "switch", "scan", "while_loop", "fori_loop"):
            substitute(jax.lax, name, functools.partial(self._control_flow, getattr(plain, name)), ["keras"])
        hooks = Hooks()
        for module, name, version in (("flax.nnx", "jit", plain.jit), ("equinox", "filter_jit", plain.filter_jit)):
            make = functools.partial(self._wrapper, version)
            hooks.on_import(module, functools.partial(substitute, name=name, make=make, libraries=[]))

    def uncompile(self, route: Collection[str] | None) -> None:
        """`route` names the functions that lead to the patch. The others stay compiled, which is many times quicker."""
        self._is_uncompiling, self._route = True, route
        self._plain.start()

    def compiled(self) -> AbstractContextManager[None]:
        """Inside this, every transformation is real again."""
        return self._inside(is_plain=False)

    def expect_uncompiled(self) -> None:
        if self.nesting.is_inside_real:
            raise OffRoute

    def _wrapper(self, version: AnyFunction, real: AnyFunction) -> AnyFunction:
        def transformation(fun: AnyFunction | None = None, *options: Any, **named_options: Any) -> Any:
            if fun is None:
                return functools.partial(transformation, **named_options)
            # The real one may refuse its options, and that may be the very fault.
            compiled = functools.cache(lambda: real(fun, *options, **named_options))
            plain = functools.cache(lambda: version(real, fun, *options, **named_options))

            @functools.wraps(fun, updated=())
            def call(*arguments: Any, **keywords: Any) -> Any:
                return self._run([fun], lambda is_plain: (plain if is_plain else compiled)()(*arguments, **keywords))

            for method in _JIT_METHODS:
                with suppress(Exception):
                    setattr(call, method, getattr(compiled(), method))
            return call

        return transformation

    def _control_flow(self, version: AnyFunction, real: AnyFunction) -> AnyFunction:
        plain = functools.partial(version, real)

        def call(*arguments: Any, **keywords: Any) -> Any:
            given = (part if type(part) in (list, tuple) else [part] for part in (*arguments, *keywords.values()))
            functions = [part for part in itertools.chain(*given) if callable(part)]
            return self._run(functions, lambda is_plain: (plain if is_plain else real)(*arguments, **keywords))

        return call

    def _run(self, functions: Sequence[Any], call: Callable[[bool], Any]) -> Any:
        names = list(map(_users_name, functions))
        is_outermost = not self.nesting.depth and not internals.is_tracing() and _is_called_directly()
        is_on_route = self._route is None or any(name is None or name in self._route for name in names)
        is_plain = self._is_uncompiling and is_on_route and not self.nesting.is_inside_real
        with self._inside(is_plain):
            result = call(is_plain)
        if is_outermost:
            self._on_result(getattr(functions[-1], "__name__", None) or type(functions[-1]).__name__, result)
        return result

    @contextmanager
    def _inside(self, is_plain: bool) -> Iterator[None]:
        was_inside_real = self.nesting.is_inside_real
        self.nesting.is_inside_real = self._is_uncompiling and not is_plain
        self.nesting.depth += 1
        try:
            with jax.disable_jit(is_plain) if self._is_uncompiling else nullcontext():
                yield
        finally:
            self.nesting.depth -= 1
            self.nesting.is_inside_real = was_inside_real


def _users_name(function: Any) -> str | None:
    found = values.unwrap(function) or values.unwrap(values.attribute(function, "__call__"))
    return found.__code__.co_name if found and frames.is_user(found.__code__) else None


def _is_called_directly() -> bool:
    """Other calls would not pair up: threads keep no order, and a library compiles in one run and not in the other."""
    codes = (frame.f_code for frame in frames.outward(sys._getframe()) if frame.f_globals is not globals())
    stretches = [is_user for is_user, _ in itertools.groupby(map(frames.is_user, codes))]
    return threading.current_thread() is threading.main_thread() and stretches[0] and sum(stretches) == 1
