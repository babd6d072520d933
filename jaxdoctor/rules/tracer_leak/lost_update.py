"""A traced function updates its own copy of an argument, and the update never reaches the caller.

JAX rebuilds a pytree argument for the trace. An NNX or Equinox module that changes under a plain `jax.jit` is such a
copy: its statistics stay as they were, and its dropout repeats one mask. Nothing raises.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.evidence.kinds import kind_of
from jaxdoctor.evidence.state import LostUpdate, Origin
from jaxdoctor.rules.fault import Fault
from jaxdoctor.rules.tracer_leak import _locating, _patches, _telling
from jaxdoctor.source import stores, syntax, transformations
from jaxdoctor.source.program import Program

WRONG = """
import jax, jax.numpy as jnp
from flax import nnx

norm = nnx.BatchNorm(2, rngs=nnx.Rngs(0))
jax.jit(lambda norm, x: norm(x))(norm, jnp.ones((4, 2)))
"""

RIGHT = """
import jax.numpy as jnp
from flax import nnx

norm = nnx.BatchNorm(2, rngs=nnx.Rngs(0))
nnx.jit(lambda norm, x: norm(x))(norm, jnp.ones((4, 2)))
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    first_of_each: dict[Origin, LostUpdate] = {}
    for fact in evidence.of(LostUpdate):
        first_of_each.setdefault(fact.origin, fact)
    for origin, fact in first_of_each.items():
        traced = _locating.functions_traced_by(origin, program)
        store = _locating.best_store(fact.holder, list(stores.in_program(program)), traced)
        applied = _telling.traced_here(origin, program)
        at = applied[0][0] if fact.nnx_variable else store.node if store and store.reads_itself else None
        if at is None or not traced:
            continue
        name, kind = _telling.traced_name(origin, program), kind_of(origin.transformation)
        is_own_state = fact.nnx_variable or (store and store.keys[0] == "self")
        repeats = ", and every call draws the same numbers" if fact.nnx_variable == "RngCount" else ""
        yield Fault(
            f"the update to `{fact.holder}` is lost when `{origin.transformation}` returns",
            at,
            "does not carry a module's updates out" if fact.nnx_variable else "changes a copy",
            [(store.node if store else None, "updated here"), *applied],
            notes=[f"{name} works on a copy, so the caller's object stays as it was{repeats}."],
            advice=f"Use `nnx.{kind}`."
            if fact.nnx_variable
            else "Return the updated object, and keep it in the caller.",
            severity="error" if is_own_state and not _gets_throwaway(fact, traced[0]) else "hint",
            patches=_patches.for_lost_update(fact, store.node if store else None, program),
        )


def _gets_throwaway(fact: LostUpdate, function: syntax.Function) -> bool:
    """Whether every caller makes the argument on the spot, as in `step(nnx.Rngs(seed))`, and so expects no update."""
    name, positional = fact.holder.steps[0].key, syntax.positional_parameters(function)
    index = positional.index(name) if name in positional and not syntax.owner(function) else None
    given = [syntax.argument(call, index, name) for call in transformations.calls_to(function)]
    return bool(given) and all(isinstance(each, ast.Call) for each in given)
