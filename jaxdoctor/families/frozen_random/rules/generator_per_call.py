"""A `SeedGenerator` is made anew in code that runs at every step.

Its starting state becomes a constant of the compiled step, and it is thrown away before it could advance, so every step
draws the same numbers. A random layer such as `Dropout` that is made inside `call` has the same fault. Make it once, in
`__init__`, where Keras counts it as state.
"""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.frozen_random.facts import FreshGeneratorDraw
from jaxdoctor.families.frozen_random.rules import _initialization, _keras, _key_patches
from jaxdoctor.report import Patch
from jaxdoctor.rewrite import basic, seed_generator
from jaxdoctor.rewrite.basic import Decline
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
        self.seeds = keras.random.SeedGenerator()

    def call(self, x):
        return x + keras.random.normal(x.shape, seed=keras.random.SeedGenerator())

y = keras.Sequential([Jitter()]).predict(np.zeros((2, 1)), batch_size=1, verbose=0)
"""
RIGHT = WRONG.replace("seed=keras.random.SeedGenerator()", "seed=self.seeds")


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    uses: dict[ast.Call, list[FreshGeneratorDraw]] = {}
    for fact in evidence.of(FreshGeneratorDraw):
        made = program.node(fact.made_at)
        if isinstance(made, ast.Call) and not _initialization.is_meant_once(made):
            uses.setdefault(made, []).append(fact)
    for made, facts in uses.items():
        nodes = (program.node(fact.stack[-1]) for fact in facts)
        draws = [node for node in nodes if isinstance(node, ast.Call) and keras_layers.is_draw(node)]
        around = _key_patches.TraceContext.of(facts[0].trace, program)
        is_generator = keras_layers.is_generator(made)
        yield Fault(
            f"`{syntax.brief(made.func)}` is made on every call, so every step draws the same numbers",
            made,
            "starts from the same state at every step",
            labels=[(draw, "drawn here") for draw in draws],
            notes=["Keras advances only the generators that a layer holds."],
            advice=_keras.ADVICE if is_generator else "Make the layer once, in `__init__`.",
            severity="warning",
            patches=_keras.patches(draws, around) if is_generator and draws else [partial(_make_once, made)],
        )


def _make_once(made: ast.Call) -> Patch:
    method = keras_layers.layer_method(made)
    cls = syntax.owner(method) if method else None
    used = (node.id for node in ast.walk(made) if isinstance(node, ast.Name) and not hasattr(builtins, node.id))
    if cls is None or any(name != "self" and names.scope_of(name, made) for name in used):
        raise Decline("it is made from the call's own values")
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", syntax.text(made.func).rpartition(".")[2]).lower()
    while names.members(cls, name):
        name += "_layer"
    edits = [seed_generator.keep_in_layer(cls, name, syntax.text(made)), basic.replace(made, f"self.{name}")]
    return basic.patch("make it once, in `__init__`", edits, oracle="draws")
