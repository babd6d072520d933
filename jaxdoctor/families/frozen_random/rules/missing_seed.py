"""`keras.random` is called without a seed in code that JAX compiles.

Without a seed Keras would use its global generator, whose state is no part of the model and cannot advance inside a
compiled step, so it refuses. Give the layer a `SeedGenerator` of its own. An integer seed ends the error, but then
every step draws the same numbers.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.frozen_random.facts import UnseededDraw
from jaxdoctor.families.frozen_random.rules import _keras, _key_patches
from jaxdoctor.report import Patch
from jaxdoctor.rewrite import basic, calls, seed_generator
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.source import keras_layers, syntax
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault, innermost

WRONG = """
import os
os.environ["KERAS_BACKEND"] = "jax"
import keras, numpy as np

class Jitter(keras.Layer):
    def __init__(self):
        super().__init__()
        self.seeds = keras.random.SeedGenerator()

    def call(self, x):
        return x + keras.random.normal(x.shape)

y = keras.Sequential([Jitter()]).predict(np.zeros((2, 1)), verbose=0)
"""
RIGHT = WRONG.replace("normal(x.shape)", "normal(x.shape, seed=self.seeds)")


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for refused in evidence.of(UnseededDraw):
        draw = innermost(program, refused.stack)
        if not isinstance(draw, ast.Call):
            continue
        around = _key_patches.TraceContext(refused.transformations, tuple(map(program.node, refused.stack)))
        patches: list[Callable[[], Patch]] = []
        if keras_layers.is_draw(draw):
            # Building a model also runs its layers' `call`.
            is_initial = refused.in_setup and not seed_generator.runs_in_layer(draw)
            patches = [partial(_seed_once, draw)] if is_initial else _keras.patches([draw], around)
        yield Fault(
            f"`{syntax.brief(draw.func)}` draws without a seed while JAX is tracing",
            draw,
            "falls back on Keras's global generator",
            labels=[(program.node(refused.stack[0]), "traced here")],
            notes=["The global generator is no part of the compiled state, so it could never advance between steps."],
            advice=_keras.ADVICE,
            explains_error=True,
            patches=patches,
        )


def _seed_once(draw: ast.Call) -> Patch:
    """A layer is built once, so a generator made on the spot is enough."""
    imports = Imports(draw)
    seeded = calls.change_arguments(draw, keywords={"seed": f"{imports.spell('keras.random.SeedGenerator')}()"})
    return basic.patch("draw the initial values from a new `SeedGenerator`", imports.edits, seeded)
