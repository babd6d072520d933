"""Patches that bring a fresh `jax.random` key to each draw."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass

from jaxdoctor.evidence.core import Trace
from jaxdoctor.report import Patch
from jaxdoctor.rewrite import basic, keys
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.source import dataflow, prng, syntax
from jaxdoctor.source.callees import callee
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.naming import Role, suggests
from jaxdoctor.transforms import LOOPS, kind_of

_KERAS_STEPS = ("fit", "evaluate", "predict", "train_on_batch", "test_on_batch", "predict_on_batch")


@dataclass(frozen=True)
class TraceContext:
    """What was tracing when a draw ran."""

    transformations: tuple[str, ...]
    callers: tuple[ast.AST | None, ...]

    @classmethod
    def of(cls, trace: Trace, program: Program) -> TraceContext:
        return cls((*trace.outer, trace.transformation), tuple(map(program.node, trace.stack)))

    @property
    def is_mapped(self) -> bool:
        return any(kind_of(name) in ("vmap", "pmap") for name in self.transformations)

    @property
    def is_looped(self) -> bool:
        return any(kind_of(name) in LOOPS for name in self.transformations)

    @property
    def is_compiled_by_keras(self) -> bool:
        methods = (call.func for call in self.callers if isinstance(call, ast.Call))
        return any(getattr(method, "attr", "") in _KERAS_STEPS and not callee(method) for method in methods)


def with_keys(draws: Sequence[ast.Call], use_key: keys.UseKey, new_key: keys.NewKey, around: TraceContext) -> Patch:
    if around.is_compiled_by_keras:
        raise Decline("no argument can be added to a step that Keras compiles")
    if around.is_mapped and (around.is_looped or keys.only_map(draws[0]) is None):
        raise Decline("every example would get the same key")
    if not around.is_looped:
        with nullcontext() if around.is_mapped else suppress(Decline):
            edits = keys.as_argument(draws, use_key, new_key)
            return basic.patch("draw from a `jax.random` key that is new on every call", edits, oracle="draws")
    edits = keys.as_state(draws, use_key, new_key if around.transformations[1:] == () and around.is_looped else None)
    return basic.patch("carry a `jax.random` key along, and split it for every draw", edits, oracle="draws")


def with_unread_key(draws: Sequence[ast.Call], use_key: keys.UseKey) -> Patch:
    """The function is given a key already, and ignores it."""
    function, read = syntax.function(draws[0]), dataflow.read(syntax.scope(draws[0]))
    unread = [parameter for parameter in (syntax.parameters(function) if function else ()) if parameter.arg not in read]
    spare = [parameter.arg for parameter in unread if prng.is_key(parameter) or suggests(Role.KEY, parameter.arg)]
    if len(spare) != 1:
        raise Decline("no key is to spare")
    imports = Imports(draws[0])
    edits = keys.share_out(spare[0], draws, use_key, imports)
    return basic.patch(f"draw from `{spare[0]}`, which nothing reads", imports.edits, edits, oracle="draws")
