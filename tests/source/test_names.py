import ast

import pytest

from jaxdoctor.runtime import frames
from jaxdoctor.source import callees, names, routes, syntax, transformations, wrappers
from jaxdoctor.source.program import Program


def last_expression(*cells):
    program = Program()
    for count, text in enumerate(cells, 1):
        cell = program.add_cell(count, text, f"<cell {count}>")
    return [node for node in cell.nodes if isinstance(node, ast.Expr)][-1].value


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["import jax.numpy as np", "np.zeros"], "jax.numpy.zeros"),
        (["from jax import lax as L\nloop = L.scan", "loop"], "jax.lax.scan"),
        (["import numpy as np", "import jax.numpy as np", "np.sum"], "jax.numpy.sum"),
        (["loop = lax.scan", "from jax import lax", "loop"], "jax.lax.scan"),  # the import cell was run again
        (["import jax", "def f(jax):\n    jax.jit"], None),
        (["import jax\njax = 3", "jax.jit"], None),
    ],
)
def test_a_name_is_known_whatever_its_alias(cells, expected):
    assert names.qualified(last_expression(*cells)) == expected


@pytest.mark.parametrize(
    ("text", "layers"),
    [
        ("def f(x): return x\nf = jax.jit(f)\nf", ["jit"]),
        ("@partial(jax.jit, static_argnums=0)\ndef f(x): return x\njax.vmap(jax.grad(f))", ["vmap", "grad", "jit"]),
        ("@jax.jit(static_argnums=0)\ndef f(x): return x\npartial(f, 1)", ["jit"]),
        ("class A:\n    def __init__(s): s.g = jax.remat(s.f)\n    def f(s): return 1\nA().g", ["checkpoint"]),
        ("def make():\n    def f(x): return x\n    return jax.jit(f)\nstep = make()\nstep", ["jit"]),
    ],
)
def test_a_callee_is_found_through_its_wrappers(text, layers):
    reached = callees.callee(last_expression("import jax\nfrom functools import partial", text))
    assert (syntax.name(reached.function), [each.kind for each in reached.transformations]) == ("f", layers)


def test_a_cell_that_runs_again_replaces_its_earlier_run():
    program = Program()
    program.add_cell(1, "x = 1", "<cell 1>")
    program.add_cell(2, "y = 1", "<cell 2>", cell_id="b")
    program.add_cell(3, "%%jaxdoctor\nx = 1", "<cell 3>", cell_id="a")
    program.add_cell(4, "y = 2", "<cell 4>", cell_id="b")
    assert [cell.cell for cell in program.cells] == [3, 4]


def test_lambdas_on_one_line_are_told_apart(book):
    bodies = ["x", "0", "0.0", "(1, -2)", "None", "x + 1"]
    book.run(f"functions = [{', '.join(f'lambda x: {body}' for body in bodies)}]")
    found = (book.program.function(frames.site_of_code(each.__code__)) for each in book.namespace["functions"])
    assert [syntax.text(function.body) for function in found] == bodies


@pytest.mark.parametrize(
    ("text", "passed"),
    [
        ("class A:\n    @staticmethod\n    def f(x): pass\nA().f(1)", {"x": "1"}),
        ("class A:\n    @classmethod\n    def f(cls, x): pass\nA.f(1)", {"cls": "A", "x": "1"}),
        ("class A:\n    def f(s, x): pass\nclass B(A[int]): pass\nB().f(1)", {"s": "B()", "x": "1"}),
        (
            "class A(nn.Module):\n    def __call__(s, x): pass\na = nn.remat(A)()\na(1)",
            {"s": "nn.remat(A)()", "x": "1"},
        ),
    ],
)
def test_a_callee_and_a_route_agree_on_what_fills_the_parameters(text, passed):
    call = last_expression("import flax.linen as nn", text)
    assert {name: syntax.text(value) for name, value in routes.route(call).passed.items()} == passed
    assert callees.callee(call.func).unfilled == ["x"]


def test_a_function_that_is_handed_in_is_a_candidate_under_the_wrappers_on_the_way():
    call = last_expression(
        "import jax\nfrom functools import partial\ndef f(a, b): pass",
        "run = lambda: fit(jax.grad(f))",
        "def fit(loss):\n    step = jax.jit(partial(loss, 1))\n    step(2)",
    )
    assert callees.callee(call.func) is None
    (reached,) = callees.candidates(call.func)
    assert [applied.kind for applied in reached.transformations] == ["jit", "grad"]
    assert list(map(syntax.text, routes.route(call, reached.function).positional)) == ["1", "2"]


def test_linens_apply_runs_the_module_but_is_no_call_of_it():
    call = last_expression(
        "import flax.linen as nn\nclass A(nn.Module):\n    def __call__(s, x): pass",
        "def loss(params):\n    A().apply(params, 1)",
    )
    assert callees.callee(call.func) is None
    assert syntax.text(routes.route(call).passed["x"]) == "1"
    assert list(map(syntax.name, transformations.reachable(syntax.function(call)))) == ["loss", "__call__"]


def test_any_node_of_a_tree_may_be_asked_about():
    nodes = list(ast.walk(last_expression("import jax", "jax.jit(len)(-1)")))
    assert [applied.kind for applied in map(wrappers.transformation, nodes) if applied] == ["jit"]
    assert not any(map(callees.callee, nodes))
