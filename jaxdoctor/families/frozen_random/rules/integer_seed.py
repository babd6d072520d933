"""`keras.random` is given an integer seed in code that runs at every step.

Keras's random functions keep no state: the same integer gives the same numbers on every call, so the noise or the
dropout mask never changes. Only a `SeedGenerator` that the layer holds advances from step to step.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.frozen_random.facts import IntegerSeedDraw
from jaxdoctor.families.frozen_random.rules import _initialization, _keras, _key_patches
from jaxdoctor.source import keras_layers, names, syntax
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault

WRONG = """
import os
os.environ["KERAS_BACKEND"] = "jax"
import keras, numpy as np

class Jitter(keras.Layer):
    def __init__(self):
        super().__init__()
        self.seed = 7

    def call(self, x):
        return x + keras.random.normal(x.shape, seed=self.seed)

y = keras.Sequential([Jitter()]).predict(np.zeros((2, 1)), batch_size=1, verbose=0)
"""
RIGHT = WRONG.replace("self.seed = 7", "self.seed = keras.random.SeedGenerator(7)")


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    # Draws of one layer, or of one plain function, are mended by one generator.
    groups: dict[ast.AST | None, list[tuple[ast.Call, IntegerSeedDraw]]] = {}
    for fact in evidence.of(IntegerSeedDraw):
        draw = program.node(fact.stack[-1])
        if isinstance(draw, ast.Call) and keras_layers.is_draw(draw) and _is_fixed(draw, fact, program):
            method = keras_layers.layer_method(draw)
            groups.setdefault(syntax.owner(method) if method else syntax.function(draw), []).append((draw, fact))
    for (draw, fact), *others in groups.values():
        seed = keras_layers.seed_of(draw)
        stored = names.follow(seed) if isinstance(seed, ast.Attribute) else None
        yield Fault(
            f"`{syntax.brief(draw.func)}` has an integer seed, so every step draws the same numbers",
            draw,
            "the same on every call",
            labels=[(stored, "the seed is set here"), *((drawn, "and this one") for drawn, _ in others)],
            notes=["An integer seed has no state to advance; a `SeedGenerator` has."],
            advice=_keras.ADVICE,
            severity="warning",
            patches=_keras.patches(
                [draw, *(drawn for drawn, _ in others)], _key_patches.TraceContext.of(fact.trace, program)
            ),
        )


def _is_fixed(draw: ast.Call, fact: IntegerSeedDraw, program: Program) -> bool:
    """A seed that the compiled function takes as a static argument is its caller's to vary."""
    seed = keras_layers.seed_of(draw)
    entry = program.function(fact.trace.function)
    sources = [names.resolve(node) for node in ast.walk(seed) if isinstance(node, ast.Name)] if seed else []
    is_argument = any(isinstance(s, ast.arg) and not names.is_self(s) and syntax.function(s) is entry for s in sources)
    return not is_argument and not _initialization.is_meant_once(draw)
