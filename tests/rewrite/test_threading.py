"""A threaded program gives the values and the state that the original gives uncompiled, and keeps no tracer."""

import ast
import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxdoctor.rewrite import basic
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.threading import pass_in, supply, thread_state
from jaxdoctor.runtime import internals
from jaxdoctor.source import syntax
from tests.rewrite import programs

INPUTS = ([1.0, 0.5], [0.25, 2.0], [0.75, 0.5])
# Every fourth pair: each form meets several kinds of state, and each kind of state several forms.
PAIRS = [
    (state, form)
    for (row, state), (column, form) in itertools.product(enumerate(programs.STATES), enumerate(programs.FORMS))
    if (row + column) % 4 == 0 and not ("log" in state and form in programs.UNBOUNDED)
]


def run(cells):
    namespace = {}
    for cell in cells:
        exec(cell, namespace)
    return namespace


def history(cells, state, settle=lambda leaf: leaf):
    """The result and the state after each call."""
    namespace, place = run(cells), programs.STATES[state][2]
    for values in INPUTS:
        result = namespace["run"](jnp.array(values))
        namespace["settled"] = jax.tree.map(settle, eval(place, namespace))
        exec(f"{place} = settled", namespace)
        yield jax.tree.map(np.array, (result, namespace["settled"]))


def assert_same(found, expected):
    assert jax.tree.structure(found) == jax.tree.structure(expected)
    for one, other in zip(jax.tree.leaves(found), jax.tree.leaves(expected), strict=True):
        np.testing.assert_allclose(one, other, rtol=1e-4, atol=1e-6)


def threaded(cells, **options):
    program = programs.program(cells)
    return programs.patched(cells, thread_state(programs.writes(program), **options).draft.edits())


@pytest.mark.parametrize(("state", "form"), PAIRS)
def test_agrees_with_the_uncompiled_original(state, form):
    cells = programs.cells(state, form)
    with jax.disable_jit():  # only a gradient's tracers are left, and they hold their values
        expected = list(history([each.replace("@jax.checkpoint\n", "") for each in cells], state, internals.concrete))
    patched = threaded(cells)
    assert_same(list(history(patched, state)), expected)
    assert "".join(patched).count("jit") == "".join(cells).count("jit")


def test_a_direct_store_becomes_a_local_behind_the_old_name():
    cell = 'import jax\ntotal = 0\n\n@jax.jit\ndef add(x: float) -> float:\n    """Adds."""\n    global total\n'
    assert threaded([cell + "    total += x  # so far\n    return 2 * x\n"]) == [
        "import jax\ntotal = 0\n\n"
        "@jax.jit\ndef _add(x: float, total):\n    total += x  # so far\n    return 2 * x, total\n\n"
        'def add(x: float) -> float:\n    """Adds."""\n    global total\n'
        "    result, total = _add(x, total)\n    return result\n"
    ]


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("box.kept += x", 7.0),
        ("box.kept = jnp.maximum(box.kept, x)", 3.0),
        ("box.kept = 2 * x", [2.0, 6.0, 4.0]),
    ],
)
def test_vmap_combines_the_examples_as_the_store_does(statement, expected):
    setup = f"{programs.IMPORTS}class Box: kept = 1.0\nbox = Box()\n"
    cell = f"def see(x):\n    {statement}\n    return -x\n\nys = jax.jit(jax.vmap(see))(jnp.array([1.0, 3.0, 2.0]))\n"
    namespace = run(threaded([setup, cell]))
    assert (namespace["box"].kept.tolist(), namespace["ys"].tolist()) == (expected, [-1.0, -3.0, -2.0])


def test_state_is_read_after_the_helper_that_a_return_calls():
    setup = programs.cells("helper", "scan")[0]
    namespace = run(threaded([setup, "_, ys = lax.scan(lambda c, x: (c, ema(x)), 0, jnp.array([2.0, 5.0]))\n"]))
    assert (namespace["ys"].tolist(), float(namespace["ema"].mean)) == ([2.0, 15.0], 3.0)


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        ("def f(x):\n    log.append(x)\n    return x\nlax.while_loop(lambda x: x < 1, f, 0)", "number of entries"),
        ("def f(c, x):\n    log.append(x)\n    return c, x\nlax.scan(f, 0, xs, reverse=True)", "backwards"),
        ("def f(x):\n    log.append(x)\n    return x\njax.grad(jax.grad(f))(1.0)", "gradient of a gradient"),
        ("def f(x):\n    log.append(x)\n    return x\njax.shard_map(f, out_specs=spec)(xs)", "another value"),
        ("def f(x):\n    log[0] = 0.9 * log[0] + x\n    return x\njax.pmap(f)(xs)", "another value"),
        ("def f(x):\n    log.append(x)\n    return x\nsolve(f)", "no transformation"),
        ("@jax.jit\n@timed\ndef f(x):\n    log.append(x)\n    return x", "other decorators"),
    ],
)
def test_declines_what_it_cannot_get_right(cell, reason):
    with pytest.raises(Decline, match=reason):
        threaded([f"{programs.IMPORTS}log = []\n", cell])


def reads(cells, text):
    nodes = (node for cell in programs.program(cells).cells for node in cell.nodes if isinstance(node, ast.expr))
    return [node for node in nodes if syntax.function(node) and syntax.text(node) == text]


@pytest.mark.parametrize("form", [form for form in programs.FORMS if "jax.jit" in programs.FORMS[form]])
def test_a_value_that_is_passed_in_is_never_stale(form):
    setup = f'{programs.IMPORTS}config = {{"gain": 1.0}}\n\ndef amplify(x):\n    return x * config["gain"]\n'
    cells = [setup, programs.filled(form, "y = amplify(x)")]
    patched = run(programs.patched(cells, pass_in(reads(cells, 'config["gain"]'))))
    x = jnp.array(INPUTS[0])
    for gain in (2.0, 3.0):
        patched["config"]["gain"] = gain
        found = patched["run"](x), patched["amplify"](x)
        fresh = run([setup.replace("1.0", str(gain)), cells[1]])
        assert_same(found, (fresh["run"](x), fresh["amplify"](x)))


def test_each_run_gets_a_value_of_its_own():
    cells = [f"{programs.IMPORTS}tickets = iter(range(9))\ndef take():\n    return next(tickets)\n"]
    cells.append("@jax.jit\ndef pair():\n    return take(), take()\n")
    namespace = run(programs.patched(cells, pass_in(reads(cells, "next(tickets)"), each_run=True)))
    assert np.array([namespace["pair"](), namespace["pair"]()]).tolist() == [[0, 1], [2, 3]]


@pytest.mark.parametrize("form", ["scan_in_jit", "fori_loop"])
def test_a_value_for_each_run_cannot_be_passed_into_a_loop(form):
    cells = [programs.IMPORTS, programs.filled(form, "y = x * draw()")]
    (draw,) = reads(cells, "draw()")
    with pytest.raises(Decline, match="same value"):
        supply(draw, "drawn", "draw()", [basic.replace(draw, "drawn")], each_run=True)
