"""Where no edit is sure to keep the results, a recompile finding has advice alone."""

import pytest

from tests.support.cases import Cell
from tests.support.notebook import run_cells

START = """
import jax, jax.numpy as jnp

def scaled(x):
    return gain * x

class Unit:
    def of(self, x):
        return x

call = jax.jit(lambda f, x: f(x), static_argnums=0)
for turn in range(8):
    gain, unit, count = float(turn), Unit(), 2
"""


@pytest.mark.parametrize(
    "line",
    [
        "jax.jit(lambda x: scaled(x))(1.0)",
        "call(lambda x: scaled(x), 1.0)",
        "jax.lax.fori_loop(0, 2, lambda i, x: scaled(x), 1.0)",
        "call(lambda x: unit.of(x), 1.0)",
        "call(lambda x: jnp.ones(count) * x, 1.0)",
        "call(lambda x, by=gain: by * x, 1.0)",
    ],
)
def test_what_changes_could_not_be_passed(line):
    (finding,) = run_cells([Cell("doctor", f"{START}    y = {line}\n")]).findings
    assert (finding.family, finding.patches) == ("recompile", ())
    assert finding.advice
