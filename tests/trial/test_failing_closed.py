"""`verified` needs every value that a patch can affect to have been compared. Each wrong patch here hides well."""

from dataclasses import replace

import pytest

from jaxdoctor.trial.job import Limits

IMPORTS = "import jax, jax.numpy as jnp, numpy as np\n"


def evidence(report):
    return {patch.title: (patch.status, patch.evidence) for patch in report.patches}


@pytest.mark.stacks
def test_a_long_compiled_loop_is_checked_call_by_call(book, patch, trial):
    book.run(
        IMPORTS
        + """def run(keys, wall):
    def bounce(x):
        return 2 * wall - x if x > wall else x
    def step(x, key):
        x = bounce(3.7 * x * (1 - x) + 0.01 * jax.random.uniform(key))
        return x, x
    return jax.lax.scan(step, 0.3, keys)[1]"""
    )
    report = book.watch(
        "paths = jax.jit(jax.vmap(run))(jax.random.split(jax.random.key(0), (3, 300)), jnp.full(3, 0.9))"
    )
    choice = "2 * wall - x if x > wall else x"
    patches = (
        patch("where", (choice, "jnp.where(x > wall, 2 * wall - x, x)")),
        patch("clip", (choice, "jnp.minimum(x, wall)")),
    )
    found = evidence(trial(report, *patches).wait())
    assert list(found) == ["where"] and found["where"][0] == "verified" and "calls of `bounce`" in found["where"][1]


def test_equal_values_with_a_nan_gradient_are_not_the_same(book, patch, statuses):
    choice = "jnp.log(p) if p > 0 else 0.0"
    book.run(f"{IMPORTS}def surprise(p):\n    return {choice}")
    report = book.watch("slopes = jax.vmap(jax.grad(surprise))(jnp.array([0.5, 0.0]))")
    single = patch("single", (choice, "jnp.where(p > 0, jnp.log(p), 0.0)"))
    double = patch("double", (choice, "jnp.log(jnp.where(p > 0, p, 1.0))"))
    assert statuses(report, single, double) == {"double": "verified"}


def test_a_result_counts_though_it_is_only_handed_on(book, patch, statuses):
    book.run(IMPORTS + "def tile(x, n):\n    return jnp.ones(n) * x\nfast = jax.jit(tile)")
    report = book.watch("def main():\n    assert fast(1e-9, 3).size\n    return 7\nscore = main()")
    static = "jax.jit(tile)", "jax.jit(tile, static_argnums=1)"
    assert statuses(report, patch("static", static), patch("negated", static, ("* x", "* -x"))) == {
        "static": "verified"
    }


def test_what_cannot_be_read_is_named_and_caps_the_status(book, patch, trial):
    book.run(IMPORTS + "fast = jax.jit(lambda n: jnp.arange(n))")
    report = book.watch("view = memoryview(np.asarray(fast(3)))")
    (tried,) = trial(report, patch("static", ("arange(n))", "arange(n), static_argnums=0)"))).wait().patches
    assert tried.status == "runs" and "`view` was not compared" in tried.evidence


def test_skipped_calls_hold_back_a_patch_that_differs_by_design_or_an_untaken_branch(book, patch, trial):
    book.run(IMPORTS + "import time\nhalve = jax.jit(lambda x: x / 2 if x < 50 else x)")
    report = book.watch("for n in range(10**6):\n    last = halve(n % 9)\n    time.sleep(0.05)")
    where = patch("where", ("x / 2 if x < 50 else x", "jnp.where(x < 50, x / 2, x)"))
    found = evidence(
        trial(
            report,
            where,
            replace(patch("always", ("x / 2 if x < 50 else x", "x / 2")), differs_by_design=True),
            limits=Limits(20),
        ).wait()
    )
    assert found["where"][0] == found["always"][0] == "runs"
    assert "`x < 50` was true in all" in found["where"][1] and "by design" in found["always"][1]


def test_the_patched_run_gets_past_a_fault_that_shows_late(book, patch, statuses):
    book.run(IMPORTS + "import time\ngain = 1.0\namplify = jax.jit(lambda x: gain * x)")
    report = book.watch(
        "outs = []\nfor n in range(24):\n    gain = 1.0 + (n > 20)\n    outs.append(amplify(2.0))\n    time.sleep(0.06)"
    )
    passed = ("lambda x:", "lambda x, gain:")
    right, early = patch("passed", passed, ("(2.0)", "(2.0, gain)")), patch("fixed", passed, ("(2.0)", "(2.0, 1.0)"))
    assert statuses(report, right, early) == {"passed": "verified"}


def test_a_store_under_vmap_that_keeps_one_example_is_not_verified(book, patch, statuses):
    book.run(IMPORTS + "kept = {}\ndef norm(row):\n    kept['size'] = jnp.abs(row).sum()\n    return row / 2")
    report = book.watch("halves = jax.vmap(norm)(jnp.arange(8.0).reshape(4, 2))")
    callback = (
        "kept['size'] = jnp.abs(row).sum()",
        "jax.debug.callback(lambda v: kept.update(size=v), jnp.abs(row).sum())",
    )
    assert "verified" not in statuses(report, patch("callback", callback)).values()


def test_a_patch_that_renews_the_draws_may_change_nothing_else(book, patch, statuses):
    book.run(IMPORTS + "@jax.jit\ndef kick(key):\n    return 3 * jax.random.normal(key) + jax.random.uniform(key)")
    report = book.watch("kicks = [kick(jax.random.key(n)) for n in range(3)]")
    fresh = "uniform(key)", "uniform(jax.random.fold_in(key, 1))"
    patches = patch("fresh", fresh, oracle="draws"), patch("and weaker", fresh, ("3 * ", ""), oracle="draws")
    assert statuses(report, *patches) == {"fresh": "verified", "and weaker": "runs"}


def test_rounding_that_an_optimizer_magnifies_does_not_hold_a_patch_back(book, patch, statuses):
    book.run(
        IMPORTS
        + """data = jnp.asarray(np.random.default_rng(0).normal(size=(6, 5)), "float32")
def loss(p, rows):
    logits = data[:rows] * p["gain"] * p["scale"] + p["bias"] + p["offset"]
    return -jax.nn.log_softmax(logits * 1.7)[:, 0].mean()
def update(p, rows):
    value, g = jax.value_and_grad(loss)(p, rows)
    return jax.tree.map(lambda w, g: w - 0.01 * g / (abs(g) + 1e-8), p, g), value
step = jax.jit(update)"""
    )
    start = "p = dict(gain=jnp.ones(5), scale=jnp.ones(()), bias=jnp.zeros(5), offset=jnp.zeros(()))\n"
    report = book.watch(start + "for _ in range(6):\n    p, value = step(p, 4)")
    static = "jax.jit(update)", "jax.jit(update, static_argnums=1)"
    found = statuses(report, patch("static", static), patch("and faster", static, ("0.01", "0.011")))
    assert found == {"static": "verified"}
