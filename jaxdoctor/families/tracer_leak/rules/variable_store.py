"""A traced value is assigned to a global, or to a variable of an enclosing function.

The assignment happens once, while the function is traced, and leaves a placeholder in the variable. A PRNG key that
is advanced this way gives the same numbers on every call, until a new trace meets the placeholder and fails.
"""

from __future__ import annotations

from collections.abc import Iterator

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.tracer_leak.rules import _messages
from jaxdoctor.source import names, syntax
from jaxdoctor.source.program import Program
from jaxdoctor.source.stores import Store
from jaxdoctor.toolkit.fault import Fault

WRONG = """
import jax

key = jax.random.key(0)

@jax.jit
def roll():
    global key
    key, subkey = jax.random.split(key)
    return jax.random.randint(subkey, (), 1, 7)

roll()
"""

RIGHT = """
import jax

key = jax.random.key(0)

@jax.jit
def roll(key):
    key, subkey = jax.random.split(key)
    return key, jax.random.randint(subkey, (), 1, 7)

key, face = roll(key)
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    return _messages.store_faults("variable", _describe, evidence, program)


def _describe(store: Store) -> str:
    name = syntax.text(store.place)
    return f"assigned to the {'outer variable' if names.scope_of(name, store.node) else 'global'} `{name}`"
