"""What is replayed and what is to be run again. No child is started."""

from hypothesis import given, settings
from hypothesis import strategies as st

from jaxdoctor.report import Edit, Finding, Patch, Report, Span
from jaxdoctor.source import edits, syntax
from jaxdoctor.source.dependencies import Dependencies
from jaxdoctor.source.program import Program
from jaxdoctor.trial import without_trial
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


def rerun(program, at, family):
    patch = Patch("title", (Edit(at, "", " "),))
    report = Report((Finding(family, "rule", "error", "message", at, patches=(patch,)),), cell=len(program.history))
    (marked,) = without_trial(report, program, "not asked for").patches
    assert (marked.status, marked.evidence) == ("untested", "not asked for")
    return marked.rerun, marked.reload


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


def test_rerun_names_what_a_patch_affects_and_no_slow_cell():
    cells = "def f(x):\n    return x", "data = slow()", "g = jit(f)", "def h():\n    return f(1)", "g(data), h()"
    assert rerun(program_of(*cells), Span(1, None, 2, 4, 2, 4), "concretization") == ((1, 3, 5), ())


def test_rerun_rebuilds_what_a_leak_poisoned():
    cells = "box = {}", "def f(x):\n    box['x'] = x", "other = {}", "jit(f)(1)\nprint(other)"
    at = Span(2, None, 2, 4, 2, 4)
    assert rerun(program_of(*cells), at, "tracer-leak") == ((1, 2, 4), ())
    assert rerun(program_of(*cells), at, "concretization") == ((2, 4), ())


def test_a_module_is_reloaded_before_those_that_import_it(book):
    book.write("inner.py", "def f(x):\n    return x\n")
    book.write("outer.py", "from inner import f\n")
    for cell in ("from outer import f", "import json", "f(json)"):
        book.run(cell)
    at = Span(None, str(book.folder / "inner.py"), 2, 4, 2, 4)
    assert rerun(book.program, at, "concretization") == ((1, 3), ("inner", "outer"))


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
