"""What is replayed. No child is started."""

from hypothesis import given, settings
from hypothesis import strategies as st

from jaxdoctor.report import Edit, Patch, Span
from jaxdoctor.source import edits, syntax
from jaxdoctor.source.dependencies import Dependencies
from jaxdoctor.source.program import Program
from jaxdoctor.trial.child.version import Version


def program_of(*cells):
    program = Program()
    for count, text in enumerate(cells, 1):
        program.add_cell(count, text, f"<cell {count}>")
    return program


def replayed(*cells, data=(), supplied=()):
    graph = Dependencies(program_of(*cells).history[-1], data)
    plan = graph.plan(lambda name, _: name in supplied)
    steps = (step for step in plan.steps if step not in plan.skipped and step.document is not graph.watched)
    return [syntax.text(step.node).partition("\n")[0] for step in steps]


def test_only_what_the_cell_reaches_is_replayed():
    assert replayed(
        "import numpy as np, time\nnp.random.seed(1)\nimport matplotlib.pyplot as plt",
        "def f(x):\n    return x * scale\nx = 1\nscale = 2\nunused = slow(x)",
        "scale = 3\ntime.sleep(100)\nplt.plot(x)\nnp.save('x', x)",
        "f(x)",
        data={"x", "scale"},
    ) == ["import numpy as np, time", "np.random.seed(1)", "def f(x):", "x = 1", "scale = 3"]


def test_what_changes_an_object_is_replayed_but_a_save_is_not():
    cells = (
        "log = []\ndef note():\n    log.append(1)\ndef size():\n    return len(log)\nnet = Net()",
        "note()\nn = size()\nnet.compile()\nnet.save('net.keras')",
        "net(log)",
    )
    assert replayed(*cells, data={"log"}) == ["log = []", "def note():", "net = Net()", "note()", "net.compile()"]


def test_a_method_of_the_users_is_no_save_because_of_its_name():
    cells = "class Tape:\n    def write(self):\n        self.full = True\ntape = Tape()\ntape.write()", "tape.full"
    assert replayed(*cells) == ["class Tape:", "tape = Tape()", "tape.write()"]


def test_a_saved_value_stands_in_for_a_download_and_all_before_it():
    cells = "import requests\nraw = requests.get('https://example.invalid')\nrows = parse(raw)", "sum(rows)"
    assert replayed(*cells, data={"rows"}, supplied={"rows"}) == []


def test_a_cell_that_ran_again_comes_before_those_that_need_it():
    assert replayed("import jax", "f = jax.jit(abs)", "import jax", "f(1)") == ["import jax", "f = jax.jit(abs)"]


def test_unrelated_cells_are_not_parsed():
    unrelated = [f"def helper_{n}(x):\n    return jnp.sin(x)\nvalue_{n} = helper_{n}(len('ab'))" for n in range(50)]
    program = program_of("import jax.numpy as jnp\nx = jnp.ones(3)", *unrelated, "np.random.seed(0)", "len(jnp.cos(x))")
    graph = Dependencies(program.history[-1])
    assert [cell.cell for cell in program.cells if "tree" in vars(cell)] == [1, 52, 53]
    assert list(graph.texts([])) == [(1, None), (53, None)]


def test_a_name_that_many_cells_reuse_brings_in_only_the_values_that_are_used():
    reused = [f"x = float({n})\nout = x + {n}" for n in range(50)]
    program = program_of("x = 1\nscale = x * 2", *reused, "out = x * scale")
    graph = Dependencies(program.history[-1], data={"x", "scale", "out"})
    assert [cell.cell for cell in program.cells if "tree" in vars(cell)] == [1, 2, 51, 52]
    plan = graph.plan()
    assert [syntax.text(step.node) for step in plan.steps[:-1]] == ["x = 1", "scale = x * 2", "x = float(49)"]


def test_a_module_is_read_only_when_a_name_leads_to_it(book):
    book.write("near.py", "from far import scale\nimport idle\ndef f(x):\n    return scale * x\n")
    book.write("far.py", "scale = 2\n")
    book.write("idle.py", "y = 1\n")
    for cell in ("import near, far", "far.scale = 3", "near.f(1)"):
        book.run(cell)
    graph = Dependencies(book.program.history[-1])
    assert sorted(module.module for module in graph.modules) == ["far", "near"]
    assert [syntax.text(step.node) for step in graph.plan().steps] == ["import near, far", "far.scale = 3", "near.f(1)"]


def edited_program(*cells):
    program = Program()
    for count, (cell_id, text) in enumerate(cells, 1):
        program.add_cell(count, text, f"<cell {count}>", cell_id)
    return program


def test_a_value_from_an_earlier_text_of_a_cell_is_replayed_without_the_rest_of_that_text():
    first = "size = 2\nslow()\nrows = [0] * size\nrows.append(1)"
    program = edited_program(("a", first), ("a", "rows = rows + [2]"), ("b", "sum(rows)"))
    assert Dependencies(program.history[-1]).texts([]) == {
        (1, None): first.replace("slow()", ""),
        (2, None): "rows = rows + [2]",
        (3, None): "sum(rows)",
    }


def test_an_earlier_text_is_left_out_where_the_present_one_makes_the_value():
    program = edited_program(("a", "rows = [0]"), ("a", "rows = [1]"), ("b", "sum(rows)"))
    assert list(Dependencies(program.history[-1]).texts([])) == [(2, None), (3, None)]


def test_an_earlier_definition_is_replayed_unless_the_present_one_is_patched():
    program = edited_program(("a", "def f(): 1"), ("b", "g = jit(f)"), ("a", "def f(): 2"), ("c", "g()"))
    graph = Dependencies(program.history[-1])
    assert graph.texts([])[1, None] == "def f(): 1"
    assert graph.texts([Span(3, None, 1, 9, 1, 10)])[1, None] == ""


@settings(derandomize=True, max_examples=60)
@given(st.lists(st.tuples(*[st.text("ab\n", max_size=4)] * 3), min_size=1, max_size=4))
def test_untouched_text_maps_back_to_where_it_stood(pieces):
    text = "".join(f"{old}<{kept}>" for old, _, kept in pieces)
    before = program_of(text).history[0]
    made, offset = [], 0
    for old, new, kept in pieces:
        made.append(Edit(before.span(before.position(offset), before.position(offset + len(old))), old, new))
        offset += len(old) + len(kept) + 2
    after = program_of(edits.apply(text, made)).history[0]
    version = Version({}, Patch("title", tuple(made)), Version({}))

    def kept_spans(document):
        starts, ends = ([at for at, each in enumerate(document.text) if each == mark] for mark in "<>")
        return [
            document.span(document.position(a), document.position(b + 1)) for a, b in zip(starts, ends, strict=True)
        ]

    assert [version.back(span) for span in kept_spans(after)] == kept_spans(before)
    assert [version.forward(span) for span in kept_spans(before)] == kept_spans(after)
    assert [after.text_at(span) for span in version.written] == [new for _, new, _ in pieces]
