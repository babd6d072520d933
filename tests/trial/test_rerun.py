"""Which statements run again, on live values but without a kernel. No child is started."""

import pytest

from jaxdoctor.report import Patch
from jaxdoctor.runtime import journal
from jaxdoctor.source import edits, syntax
from jaxdoctor.trial.rerun import as_edits, costs, plan
from tests.support.reports import edit, span

IMPORTS = "import jax, jax.numpy as jnp, numpy as np"


class Session:
    def __init__(self, book, is_recorded):
        self.book, self.names, self._is_recorded = book, book.namespace, is_recorded
        self._journal = journal.start(book.program, book.namespace)

    def run(self, *texts):
        for text in texts:
            cell = self.book._add(text)
            if self._is_recorded:
                self._journal.begin(cell)
            self.book._execute(cell)
            self._journal.end(cell)

    def cell(self, holding):
        return next(cell for cell in reversed(self.book.program.history) if holding in cell.text)

    def plan(self, *changes, again=None):
        made = tuple(edit(self.cell(old), old, new) for old, new in changes)
        patch = Patch("title", made, again=(span(self.cell(again), again),) if again else ())
        return plan.make(self.book.program.history[-1], [patch])

    def follow(self, made):
        self.run(made.code())
        assert self.book.error is None


@pytest.fixture(params=["recorded", "loaded late"])
def live(request, book):
    session = Session(book, request.param == "recorded")
    session.run(IMPORTS)
    yield session
    journal.stop(book.program)


@pytest.fixture
def recorded(book):
    session = Session(book, True)
    session.run(IMPORTS)
    yield session
    journal.stop(book.program)


def lines(made):
    return [plan.statement_text(step.node).partition("\n")[0] for step in made.steps]


NET = """
class Net:
    def __init__(self):
        self.w = jnp.zeros(2)
    def learn(self):
        self.w = self.w + 1
    def __call__(self, x):
        return self.w * x
"""


def test_a_definition_runs_without_the_rest_of_its_cell(live):
    live.run(f"{NET}\ndef shift(x):\n    return x + 1\nnet = Net(); unused = 3", "net.learn()", "y = shift(net(1.0))")
    made = live.plan(("x + 1", "x + 10"))
    assert (lines(made), made.rebuilds, made.cells) == (["def shift(x):"], (), (2, 4))
    live.follow(made)
    assert live.names["y"].tolist() == [11, 11]


def test_a_trained_object_whose_class_is_patched_is_trained_again_and_says_so(live):
    live.run(NET, "net = Net()", "for _ in range(3):\n    net.learn()", "print(net.w)", "y = net(1.0)")
    made = live.plan(("self.w * x", "self.w * x * 2"))
    assert lines(made) == ["class Net:", "net = Net()", "for _ in range(3):"]
    (warning,) = made.rebuilds
    assert warning.startswith("`net` must be made anew: the work on it in In [4] (")
    assert ("not timed" in warning) != live._is_recorded
    assert "# Warning: `net`" in made.code().partition("class Net")[0]
    live.follow(made)
    assert live.names["y"].tolist() == [6, 6]


def test_a_cell_that_was_seen_only_to_use_an_object_does_not_run_again(recorded):
    recorded.run(NET, "net = Net()", "a = net.learn()", "b = net(2.0)", "y = net(1.0)")
    assert lines(recorded.plan(("self.w * x", "self.w / x"))) == ["class Net:", "net = Net()", "a = net.learn()"]


def test_work_that_is_not_done_again_is_named_as_lost(recorded):
    recorded.run(NET, "net = Net()", "net.learn()", "net.learn()", "y = net(1.0)")
    watched = recorded.book.program.history[-1]
    recorded.run("net.learn(); net.learn()")
    patch = Patch("title", (edit(recorded.cell("class"), "self.w * x", "x"),))
    (warning,) = plan.make(watched, [patch]).rebuilds
    again, _, lost = warning.partition("runs again")
    assert ("In [5]" in again, "In [4]" in lost, "In [7]" in lost) == (True, True, True)


def test_results_of_a_patched_function_are_kept(live):
    live.run(
        "def advance(p):\n    return p + 1\nfast = jax.jit(advance)\np = jnp.zeros(2)",
        "for _ in range(4):\n    p = fast(p)",
        "q = fast(p)",
    )
    made = live.plan(("p + 1", "p + 100"), ("p = fast(p)", "p = fast(p=p)"))
    assert (lines(made), made.rebuilds) == (["def advance(p):", "fast = jax.jit(advance)"], ())
    assert "`p`" in made.notes[0]
    live.follow(made)
    assert live.names["q"].tolist() == [104, 104]


def test_a_result_is_made_again_where_the_cell_meets_the_patch_only_through_it(live):
    live.run("def start():\n    return jnp.zeros(2)", "a = start()\nother = start()", "b = a + 1", "y = b.sum()")
    made = live.plan(("zeros(2)", "zeros(5)"))
    assert lines(made) == ["def start():", "a = start()", "b = a + 1"]
    live.follow(made)
    assert live.names["y"] == 5


def test_a_stateless_model_is_made_anew_and_its_parameters_are_kept(live):
    live.run(
        "class Line:\n    def init(self):\n        return {'w': jnp.ones(2)}\n"
        "    def apply(self, p):\n        return 2 * p['w']",
        "line = Line()\np = line.init()\n@jax.jit\ndef improve(p):\n    return {'w': line.apply(p)}",
        "for _ in range(2):\n    p = improve(p)",
        "y = improve(p)['w']",
    )
    made = live.plan(("2 * p", "3 * p"))
    assert (lines(made), made.rebuilds) == (["class Line:", "line = Line()", "@jax.jit"], ())
    live.follow(made)
    assert live.names["y"].tolist() == [12, 12]


def test_no_old_trace_hides_a_patch_in_a_helper(live):
    live.run(
        "def inner(x):\n    return x + 1", "def outer(x):\n    return inner(x)", "g = jax.jit(outer)", "y = g(0.0)"
    )
    made = live.plan(("x + 1", "x + 2"))
    assert not made.clears_caches
    live.follow(made)
    assert live.names["y"] == 2


def test_a_trained_object_that_calls_a_patched_helper_is_kept_and_traced_anew(live):
    live.run(
        "def act(x):\n    return x + 1" + NET.replace("self.w * x", "act(self.w)"),
        "net = Net()\nnet.fast = jax.jit(net)",
        "net.learn()",
        "y = net.fast(0.0)",
    )
    made = live.plan(("x + 1", "x + 2"))
    assert (lines(made), made.rebuilds, made.clears_caches) == (["def act(x):"], (), True)
    live.follow(made)
    assert live.names["y"].tolist() == [3, 3]


def test_a_definition_that_ran_again_still_comes_before_its_wrapper(live):
    live.run("def f(x):\n    return x", "g = jax.jit(f)", "def f(x):\n    return -x", "y = g(1.0)")
    assert lines(live.plan(("-x", "-2 * x"))) == ["def f(x):", "g = jax.jit(f)"]


def test_a_function_gets_its_rules_again(live):
    rule = "f.defjvp(lambda primals, tangents: (primals[0], 7 * tangents[0]))"
    live.run("@jax.custom_jvp\ndef f(x):\n    return x", rule, "f(1.0)", "slope = jax.grad(f)(1.0)")
    made = live.plan(("return x", "return x + 0"))
    assert lines(made) == ["@jax.custom_jvp", rule]
    live.follow(made)
    assert live.names["slope"] == 7


@pytest.mark.parametrize(
    ("call", "expected"), [("jax.jit(f)(1.0)", ["box = {}", "def f(x):"]), ("f(1.0)", ["def f(x):"])]
)
def test_only_a_value_that_holds_a_dead_tracer_is_made_anew(live, call, expected):
    live.run("box = {}\nspare = {}", "def f(x):\n    box['x'] = x", f"{call}\nprint(spare)")
    assert lines(live.plan(("box['x'] = x", "return x, box"))) == expected


def test_a_name_that_the_patch_brings_in_does_not_start_the_training_again(live):
    live.run("def f(p):\n    return p + 1", "p = jnp.zeros(2)\nfor _ in range(3):\n    p = f(p)", "q = f(p)")
    made = live.plan(
        ("(p):\n    return p + 1", "(p, n):\n    return p + 1, n + 1"),
        ("for _ in range(3):\n    p = f(p)", "n = 0\nfor _ in range(3):\n    p, n = f(p, n)"),
        ("q = f(p)", "q, n = f(p, n)"),
    )
    assert (lines(made), made.rebuilds) == (["def f(p, n):", "n = 0"], ())


def test_what_the_faulty_run_advanced_is_set_back_with_a_warning(recorded):
    recorded.run("w = jnp.zeros(2)", "w = w + 5")
    made = recorded.plan(("+ 5", "+ 1"))
    assert "`w`" in made.rebuilds[0]
    recorded.follow(made)
    assert recorded.names["w"].tolist() == [1, 1]


def test_a_patch_with_no_edit_runs_its_statement_and_the_wrappers_of_it(live):
    live.run("k = 1\ndef f(x):\n    return k * x", "g = jax.jit(f)", "p = g(1.0)", "k = 5", "y = g(p)")
    made = live.plan(again="return k")
    assert lines(made) == ["def f(x):", "g = jax.jit(f)"]
    live.follow(made)
    assert live.names["y"] == 5


def test_a_replay_of_a_patch_with_no_edit_does_no_work_again(book):
    for text in (IMPORTS, "def f(x):\n    return k * x", "g = jax.jit(f)\np = jnp.ones(2)", "p = g(p)", "y = g(p)"):
        watched = book._add(text)
    replayed = as_edits(Patch("title", (), again=(span(book.program.history[1], "return k"),)), watched)
    assert edits.apply(watched.text, replayed.edits) == "def f(x):\n    return k * x\ng = jax.jit(f)\ny = g(p)"


def test_modules_are_reloaded_in_order_and_only_their_holders_are_made_anew(live):
    live.book.write("inner.py", "def f(x):\n    return x\ndef first():\n    return 1.0\n")
    live.book.write("outer.py", "from inner import f, first\n")
    live.run("from outer import f, first\nimport json", "g = jax.jit(f)\np = first()", "p = g(p)", "y = g(p)")
    file = live.book.program.module("inner")
    made = plan.make(live.book.program.history[-1], [Patch("title", (edit(file, "return x", "return -x"),))])
    assert (made.reload, lines(made)) == (("inner", "outer"), ["from outer import f, first", "g = jax.jit(f)"])


def test_the_cell_for_colab_refuses_a_new_kernel(live):
    live.run("def f(x):\n    return x", "data = 2", "y = f(data)")
    code = live.plan(("return x", "return -x")).code(guarded=True)
    with pytest.raises(RuntimeError, match="earlier kernel"):
        exec(code, {})
    exec(code, live.names)
    assert live.names["y"] == -2


def test_a_statement_is_cut_out_of_its_line_and_keeps_its_comment(book):
    cell = book.program.add_cell(1, "%%time\n  a = 1; b = 2  # why\n  @dec\n  def f(): pass\n  n = !ls", "<cell>")
    assert [plan.statement_text(node) for node in cell.tree.body] == [
        "a = 1",
        "b = 2  # why",
        "@dec\ndef f(): pass",
        "n = !ls",
    ]
    assert syntax.text(cell.tree.body[0]) == "a = 1"


def test_the_journal_keeps_nothing_alive_and_sees_a_replaced_array(recorded):
    recorded.run("import weakref\nstate = {'w': jnp.ones(2)}\nold = weakref.ref(state['w'])\nrows = np.ones(2)")
    recorded.run(
        "for _ in range(8):\n    state['w'] = state['w'] + 0\nwas_freed = old() is None\nrows.fill(2)", "state"
    )
    seen = journal.of(recorded.book.program)
    *_, changing, reading = recorded.book.program.history
    assert recorded.names["was_freed"]
    assert (seen.has_changed(changing, "state"), seen.has_changed(reading, "state")) == (True, False)
    assert seen.has_changed(changing, "rows") is None


def test_durations():
    assert list(map(costs.duration, (0.04, 42.4, 190, 7500))) == ["0.0 s", "42 s", "3 min 10 s", "2 h 5 min"]


def test_an_object_that_was_handed_a_patched_function_is_handed_the_new_one(live):
    live.run(NET, "def gain(x):\n    return x", "net = Net()\nnet.gain = gain", "net.learn()", "y = net.gain(net(1.0))")
    made = live.plan(("def gain(x):\n    return x", "def gain(x):\n    return -x"))
    assert (lines(made), made.rebuilds) == (["def gain(x):", "net.gain = gain"], ())
    live.follow(made)
    assert live.names["y"].tolist() == [-1, -1]


def test_a_keras_model_keeps_its_weights_for_a_patched_loss_but_not_for_a_patched_layer(recorded):
    pytest.importorskip("keras")
    recorded.run(
        "import keras\nclass Twice(keras.Layer):\n    def call(self, x):\n        return 2 * x",
        "def gap(a, b):\n    return abs(a - b)\nrows = np.ones((2, 1), 'float32')",
        "net = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1), Twice()])\nnet.compile('sgd', gap)",
        "net.fit(rows, rows, verbose=0)",
        "score = net.evaluate(rows, rows, verbose=0)",
    )
    for_loss, for_layer = recorded.plan(("abs(a - b)", "(a - b) ** 2")), recorded.plan(("2 * x", "x + x"))
    assert lines(for_loss) == ["def gap(a, b):", "net.compile('sgd', gap)"]
    assert for_loss.rebuilds[0].startswith("`net` keeps its weights")
    assert lines(for_layer)[-1] == "net.fit(rows, rows, verbose=0)"
    assert "In [5]" in for_layer.rebuilds[0]
    assert "In [4]" not in for_layer.rebuilds[0]


def test_later_work_on_what_the_watched_cell_makes_is_named_as_lost(live):
    live.run(NET, "net = Net()\nsteps = 1\ny = net(1.0)")
    watched = live.book.program.history[-1]
    patch = Patch("title", (edit(watched, "1.0", "2.0"),))
    live.run("z = net(3.0)\nsteps = 2")
    assert plan.make(watched, [patch]).rebuilds == ()
    live.run("net.learn()")
    (warning,) = plan.make(watched, [patch]).rebuilds
    assert warning.startswith("`net` must be made anew: what In [5] (")


def test_a_library_module_that_was_handed_an_object_is_no_reason_to_run_that_again(live):
    live.run(NET, "import types\nnet = Net()", "types.spare_net = net", "y = net(1.0)")
    del live.names["types"].spare_net
    assert lines(live.plan(("self.w * x", "x"))) == ["class Net:", "net = Net()"]
