"""Small stateful programs: every kind of state under every transformation."""

import textwrap

from jaxdoctor.rewrite.threading import State
from jaxdoctor.source import edits, stores, syntax
from jaxdoctor.source.program import Program

IMPORTS = "import jax, jax.numpy as jnp\nfrom functools import partial\nfrom jax import lax\n"

# Each gives its set-up, the statements that turn `x` into `y` while they change the state, and how to read it.
STATES = {
    "attribute": (
        "class Box: pass\nbox = Box()\nbox.total = 0.0",
        "box.total += x.sum()\ny = x * box.total",
        "box.total",
    ),
    "global": ("level = 1.0", "global level\nlevel = level + x.sum()\ny = x / level", "level"),
    "entries": (
        'stats = {"n": 0, "sum": 0.0}',
        'stats["n"] += 1\nstats["sum"] = stats["sum"] + x.sum()\ny = x * stats["sum"] / stats["n"]',
        "stats",
    ),
    "key": (
        "key = jax.random.PRNGKey(0)",
        "global key\nkey, sub = jax.random.split(key)\ny = x * jax.random.uniform(sub)",
        "key",
    ),
    "helper": (
        "class Ema:\n    def __init__(self):\n        self.mean = 0.0\n\n"
        "    def __call__(self, x):\n        self.mean += 0.5 * (x.sum() - self.mean)\n        return x * self.mean\n\n"
        "ema = Ema()",
        "y = ema(x)",
        "ema.mean",
    ),
    "last": (
        "class Probe: pass\nprobe = Probe()\nprobe.seen = jnp.zeros(2)",
        "y = x * x\nprobe.seen = y",
        "probe.seen",
    ),
    "log": ("log = []", "y = x * x\nlog.append(y.sum())", "log"),
    "pairs_logged_by_helper": (
        "log = []\n\ndef note(v):\n    log.append((v.min(), v.max()))\n    return v * v",
        "y = note(note(x))",
        "log",
    ),
}

# Each defines `run(x)`. BODY stands for the statements.
FORMS = {
    "jit_decorator": "@jax.jit\ndef run(x):\n    BODY\n    return y",
    "jit_rebound": "def run(x):\n    BODY\n    return y, x\n\nrun = jax.jit(run)",
    "jit_named": "def step(x, gain=2):\n    BODY\n    return y * int(gain)\n\nrun = jax.jit(step)",
    "jit_static": (
        '@partial(jax.jit, static_argnames="times")\ndef step(x, times=1):\n    BODY\n    return jnp.tile(y, times)\n\n'
        "def run(x):\n    return step(x, times=2)"
    ),
    "static_self": (
        "class Machine:\n    @partial(jax.jit, static_argnums=0)\n"
        "    def step(self, x):\n        BODY\n        return y\n\n"
        "run = Machine().step"
    ),
    "jit_in_init": (
        "class Machine:\n    def __init__(self):\n        self.step = jax.jit(self._step)\n\n"
        "    def _step(self, x):\n        BODY\n        return y\n\nrun = Machine().step"
    ),
    "factory": "def make():\n    def step(x):\n        BODY\n        return y\n    return jax.jit(step)\n\n"
    "run = make()",
    "grad": "def loss(x):\n    BODY\n    return y.sum()\n\ndef run(x):\n    return x - jax.grad(loss)(x)",
    "grad_with_aux": (
        "def run(x):\n    def loss(x):\n        BODY\n        return y.sum(), y\n"
        "    (value, aux), slope = jax.value_and_grad(loss, has_aux=True)(x)\n    return value, aux, slope"
    ),
    "jit_of_grad": "def loss(x):\n    BODY\n    return y.sum()\n\nrun = jax.jit(jax.value_and_grad(loss))",
    "grad_in_jit": (
        "def net(x):\n    BODY\n    return y\n\n@jax.jit\ndef run(x):\n    return jax.grad(lambda v: net(v).sum())(x)"
    ),
    "checkpoint": (
        "@jax.checkpoint\ndef block(x):\n    BODY\n    return y\n\n@jax.jit\ndef run(x):\n    return block(x) + 1"
    ),
    "scan": (
        "def run(x):\n    def body(c, x):\n        BODY\n        return c + y, y\n"
        "    return lax.scan(body, x, jnp.stack([x, x / 2]))"
    ),
    "scan_in_jit": (
        "def body(x, _):\n    BODY\n    return jnp.tanh(y), None\n\n"
        "@jax.jit\ndef run(x):\n    x, _ = lax.scan(body, x, None, length=2)\n    return x"
    ),
    "fori_loop": (
        "def net(x):\n    BODY\n    return y\n\n"
        "def run(x):\n    return lax.fori_loop(0, 2, lambda i, x: jnp.tanh(net(x)), x)"
    ),
    "while_loop": (
        "def body(pair):\n    n, x = pair\n    BODY\n    return n + 1, jnp.tanh(y)\n\n"
        "def run(x):\n    n, x = lax.while_loop(lambda pair: pair[0] < 2, body, (0, x))\n    return x"
    ),
    "cond": (
        "def large(x):\n    BODY\n    return y\n\n"
        "@jax.jit\ndef run(x):\n    return lax.cond(x[0] > 0.6, large, lambda x: x, x)"
    ),
    "switch": (
        "def second(x):\n    BODY\n    return y\n\nbranches = [jnp.sin, second, jnp.cos]\n\n"
        "def run(x):\n    return [lax.switch(i, branches, x) for i in (1, 2)]"
    ),
}


UNBOUNDED = ("while_loop", "cond", "switch")  # no array can hold what these append


def filled(form, statements):
    lines = (
        textwrap.indent(statements, line.removesuffix("BODY")) if line.endswith("BODY") else line
        for line in FORMS[form].split("\n")
    )
    return "\n".join(lines) + "\n"


def cells(state, form):
    setup, statements, _ = STATES[state]
    return [f"{IMPORTS}\n{setup}\n", filled(form, statements)]


class CellsAlone(Program):
    """The test modules are imported too, but are no part of the notebook."""

    def documents(self, containing=""):
        return (cell for cell in self.cells if containing in cell.text)


def program(texts):
    made = CellsAlone()
    for count, text in enumerate(texts, 1):
        made.add_cell(count, text, f"<cell {count}>")
    return made


def writes(program):
    found = (store for store in stores.in_program(program) if syntax.name(store.function) != "__init__")
    return [(store.function, State.written_by(store.node)) for store in found]


def patched(texts, changes):
    return [
        edits.apply(text, [edit for edit in changes if edit.span.cell == count]) for count, text in enumerate(texts, 1)
    ]
