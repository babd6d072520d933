"""The messages, labels and advice that the family's findings share."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator

from jaxdoctor import wording
from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.tracer_leak.facts import Leak, OwningTrace
from jaxdoctor.families.tracer_leak.rules import _patches
from jaxdoctor.families.tracer_leak.rules._locating import Kind, LocatedLeak, locate
from jaxdoctor.source import keras_layers, syntax, transformations
from jaxdoctor.source.program import Program
from jaxdoctor.source.stores import Store
from jaxdoctor.toolkit.fault import Fault, Place, innermost
from jaxdoctor.transforms import BRANCHES, EAGER, GRADIENTS, LOOPS, kind_of

Labels = list[tuple[Place | None, str]]


def store_faults(kind: Kind, describe: Callable[[Store], str], evidence: Evidence, program: Program) -> Iterator[Fault]:
    """One finding for each function that stores on one object, however many of its fields."""
    stored = [
        (located, located.store) for located in locate(evidence, program) if located.store and located.kind != "cache"
    ]
    groups: dict[object, list[tuple[LocatedLeak, Store]]] = {}
    for located, store in stored:
        owner = store.keys[0] if len(store.keys) > 1 else None
        groups.setdefault((store.function, owner), []).append((located, store))
    for group in groups.values():
        group.sort(key=lambda pair: (not pair[0].leak.raised, syntax.span(pair[1].node).start))
        (first, store), *others = group
        if first.kind != kind:
            continue
        leak = first.leak
        is_known = bool(leak.origin.started_at or leak.origin.function)  # else any two eager traces look alike
        together = [
            other.node
            for located, other in stored
            if located.leak.origin == leak.origin
            and other is not store
            and (is_known or other.function is store.function)
        ]
        advances = any(other.reads_itself for _, other in group)
        # What was stored is a function, and no transformation can return one.
        is_in_closure = kind != "variable" and leak.holder is not None and leak.holder.steps[-1].kind == "local"
        yield Fault(
            f"a traced value is {describe(store)} and outlives {trace_name(leak.origin, program)}",
            store.node,
            held_label(leak),
            [*((other.node, "also stored") for _, other in others), *trace_labels(leak, store.node, evidence, program)],
            notes=[_why(leak.origin, store, advances, program)],
            advice=how_to_return(leak.origin),
            severity="error" if leak.raised or advances else "warning",
            explains_error=leak.raised,
            patches=[] if is_in_closure else _patches.for_store([store.node, *together], leak.origin, program),
        )


def held_label(leak: Leak) -> str:
    tracer = wording.with_article(f"{leak.type} tracer") if leak.type else "a tracer"
    return f"{tracer}, now held by `{leak.holder}`" if leak.holder else tracer


def trace_labels(leak: Leak, at: ast.AST, evidence: Evidence, program: Program) -> Labels:
    surfaced = innermost(program, evidence.failure.stack) if leak.raised and evidence.failure else None
    is_elsewhere = surfaced is not None and syntax.statement(surfaced) is not syntax.statement(at)
    return [
        *traced_here(leak.origin, program),
        (surfaced if is_elsewhere else None, "used here, after its trace ended"),
    ]


def traced_here(origin: OwningTrace, program: Program) -> Labels:
    """Where the transformation was applied, or else the call that set it off."""
    applied = transformations.applied_to(program.function(origin.function), kind_of(origin.transformation))
    label = "traced while Keras built the layer" if _is_keras_build(origin, program) else "traced here"
    return [(applied[0].node if len(applied) == 1 else innermost(program, origin.started_at), label)]


def trace_name(origin: OwningTrace, program: Program) -> str:
    """Keras builds a layer under `jax.eval_shape`, which the user never wrote."""
    return (
        "the trace in which Keras built the layer" if _is_keras_build(origin, program) else f"`{origin.transformation}`"
    )


def _is_keras_build(origin: OwningTrace, program: Program) -> bool:
    function = program.function(origin.function)
    if origin.transformation != "jax.eval_shape" or function is None or transformations.applied_to(function):
        return False
    return bool(keras_layers.layer_method(function.args) or keras_layers.lambda_layers(function))


def function_name(origin: OwningTrace, program: Program) -> str:
    function = program.function(origin.function)
    return f"`{function.name}`" if isinstance(function, ast.FunctionDef) else "The traced function"


def how_to_return(origin: OwningTrace) -> str:
    kind = kind_of(origin.transformation)
    if kind in LOOPS:
        return "Carry the value through the loop, or return it as a per-step output, and store it after the loop."
    if kind in BRANCHES:
        return "Return the value from every branch, and store it after the call."
    aux = " (with `has_aux=True`)" if kind in GRADIENTS else ""
    outside = "the trace" if kind == "eval_shape" else f"`{origin.transformation}`"
    return f"Return the value from the traced function{aux}, and store it outside {outside}."


def _why(origin: OwningTrace, store: Store, advances: bool, program: Program) -> str:
    name, kind = function_name(origin, program), kind_of(origin.transformation)
    place = f"`{syntax.brief(store.place)}`"
    if kind in EAGER:
        return f"{name} runs on placeholders that mean nothing once `{origin.transformation}` has returned."
    if kind in BRANCHES:
        return "Every branch runs once, on placeholders, whichever is chosen. Only what it returns has a value."
    skipped = "The loop's steps skip" if kind in LOOPS else "Later calls skip"
    result = f"{place} never advances" if advances else f"{place} never gets a real value"
    return f"{name} runs once, on placeholders. {skipped} its Python, so {result}."
