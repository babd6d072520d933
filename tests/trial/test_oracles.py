"""Each test tries a right patch beside wrong ones that also end the error."""

import pytest

from jaxdoctor.trial.job import Limits

IMPORTS = "import jax, jax.numpy as jnp, numpy as np\n"


@pytest.mark.stacks
def test_state_must_match_the_uncompiled_original(book, patch, statuses):
    book.write("ledger.py", "entries = []\n")
    book.run(
        IMPORTS
        + """import time, ledger
traces = 0
def cost(w):
    global traces
    traces += 1
    value = (w ** 2).sum()
    ledger.entries.append(value)
    return value
def descend(w):
    return w - 0.25 * jax.jit(jax.grad(cost))(w)
def now():
    return time.perf_counter() % 1
"""
    )
    report = book.watch("w = descend(descend(jnp.ones(2)))\nclock = now()\nseen = np.array(ledger.entries)")
    store = "    ledger.entries.append(value)\n", ""

    def outside(value):
        body = f"value, g = both(w)\n    ledger.entries.append({value})\n    return w - 0.25 * g"
        hoisted = "def descend", "both = jax.jit(jax.value_and_grad(cost))\ndef descend"
        return store, hoisted, ("return w - 0.25 * jax.jit(jax.grad(cost))(w)", body)

    assert statuses(
        report,
        patch("deleted store", store),
        patch("cast", *outside("value.astype(int)")),
        patch("no change", ("(w ** 2)", "(w * w)")),
        patch("threaded", *outside("value")),
    ) == {"threaded": "verified"}


def test_branches_and_batches_have_a_plain_reference(book, patch, statuses):
    book.run(IMPORTS + "def share(x):\n    return jax.lax.cond(x > 0, lambda: x / 4, lambda: jnp.int32(1))")
    report = book.watch("print(jax.vmap(share)(jnp.array([2.0, -2.0])))")
    assert statuses(
        report,
        patch("to int", ("x / 4", "(x / 4).astype(int)")),
        patch("broken", ("x / 4", "x / four")),
        patch("a guess", ("jnp.int32(1)", "0.0"), oracle="none"),
        patch("to float", ("jnp.int32(1)", "1.0")),
    ) == {"to float": "verified", "a guess": "runs"}


def test_what_a_function_prints_is_compared_where_it_leaves_nothing(book, patch, statuses):
    book.run(
        IMPORTS
        + """import time
def main():
    size = jax.jit(lambda x: x if x > 0 else -x)(-2.5)
    print(f"size {size:.3f} after {time.time() % 1:.6f} s")"""
    )
    choice = "x if x > 0 else -x"
    patches = patch("itself", (choice, "x")), patch("abs", (choice, "abs(x)"))
    assert statuses(book.watch("main()"), *patches) == {"abs": "verified"}


def test_an_original_that_raises_is_no_oracle(book, patch, statuses):
    book.run(IMPORTS + "def part(x):\n    return jax.lax.cond(x[0] > 0, lambda: x[:1], lambda: x)")
    report = book.watch("rows = jax.vmap(part)(jnp.array([[1.0, 2.0], [-1.0, 2.0]]))")
    assert statuses(report, patch("pad", ("x[:1]", "x.at[1:].set(0)"))) == {"pad": "runs"}


def test_rounding_in_a_chaotic_system_does_not_reject(book, patch, statuses):
    book.run(IMPORTS + "def step(x, _):\n    return 3.9 * x * (1 - x) + jnp.zeros(2), None")
    report = book.watch("end, _ = jax.lax.scan(step, jnp.full(1, 0.3), length=80)")
    reordered = "3.9 * x * (1 - x)", "3.9 * (x - x * x)"
    assert statuses(report, patch("same", reordered, ("full(1,", "full(2,"))) == {"same": "runs"}


def test_a_gradient_must_be_finite_and_of_the_same_function(book, patch, statuses):
    book.run(IMPORTS + "def height(x):\n    return jnp.where(x > 0, jnp.sqrt(x), 0.0).sum()")
    report = book.watch("slope = jax.jit(jax.grad(height))(jnp.array([4.0, -1.0]))")
    assert statuses(
        report,
        patch("shifted", ("sqrt(x)", "sqrt(x + 2)"), oracle="gradient"),
        patch("cut off", ("jnp.sqrt(x)", "jax.lax.stop_gradient(jnp.sqrt(x))"), oracle="gradient"),
        patch("double where", ("sqrt(x)", "sqrt(jnp.where(x > 0, x, 1.0))"), oracle="gradient"),
    ) == {"double where": "verified", "cut off": "runs"}


@pytest.mark.stacks
def test_draws_must_differ_from_call_to_call(book, patch, statuses):
    book.run(IMPORTS + "@jax.jit\ndef shake(x):\n    return x + np.random.normal()")
    report = book.watch("first = shake(1.0)\nsecond = shake(1.0)")
    keyed = ("shake(x):", "shake(x, key):"), ("np.random.normal()", "jax.random.normal(key)")
    calls = [
        (f"{name} = shake(1.0", f"{name} = shake(1.0, jax.random.key({n})")
        for n, name in enumerate(("first", "second"))
    ]
    assert statuses(
        report,
        patch("integer seed", ("np.random.normal()", "jax.random.normal(jax.random.key(0))"), oracle="draws"),
        patch("keys", *keyed, *calls, oracle="draws"),
    ) == {"keys": "verified"}


@pytest.mark.stacks
def test_draws_are_compared_across_a_wide_map(book, patch, statuses):
    book.run(IMPORTS + "@jax.jit\ndef pair(key):\n    return jax.random.normal(key) * jax.random.uniform(key)")
    report = book.watch("products = jax.jit(jax.vmap(pair))(jax.random.split(jax.random.key(0), 200_000))")
    assert statuses(
        report,
        patch("one key for all", ("uniform(key)", "uniform(jax.random.key(1))"), oracle="draws"),
        patch("folded", ("uniform(key)", "uniform(jax.random.fold_in(key, 1))"), oracle="draws"),
    ) == {"folded": "verified"}


@pytest.mark.stacks
def test_the_second_draw_of_a_checkpoint_does_not_reject_a_patch(book, patch, statuses):
    noisy = "def noisy(x, key):\n    return jnp.sin(x * np.random.normal())"
    book.run(f"{IMPORTS}{noisy}\nslope = jax.jit(jax.value_and_grad(jax.checkpoint(noisy)))")
    report = book.watch("slopes = [slope(1.0, jax.random.key(n)) for n in range(3)]")
    found = statuses(
        report,
        patch("integer seed", ("np.random.normal()", "jax.random.normal(jax.random.key(0))"), oracle="draws"),
        patch("key", ("np.random.normal()", "jax.random.normal(key)"), oracle="draws"),
    )
    assert list(found) == ["key"]


def test_a_keras_seed_generator_passes_and_a_long_fit_is_cut(book, patch, statuses):
    book.run(
        """import keras, numpy as np
class Haze(keras.layers.Layer):
    def __init__(self):
        super().__init__()
        self.seeds = keras.random.SeedGenerator(1)
    def call(self, x, training=False):
        return x + keras.random.normal(x.shape) if training else x
net = keras.Sequential([keras.Input((1,)), Haze(), keras.layers.Dense(1)])
net.compile("sgd", "mse")
x = np.ones((100_000, 1), "float32")"""
    )
    report = book.watch("net.fit(x, x, epochs=100_000, verbose=0)")
    assert statuses(
        report,
        patch("integer seed", ("(x.shape)", "(x.shape, seed=7)"), oracle="draws"),
        patch("generator", ("(x.shape)", "(x.shape, seed=self.seeds)"), oracle="draws"),
        limits=Limits(seconds=240),
    ) == {"generator": "verified"}
