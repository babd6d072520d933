"""What is read to explain a fault does not depend on how much else the kernel has run or imported."""

import ast

import pytest

from jaxdoctor.source import names, parsing, reach, syntax, transformations
from jaxdoctor.source.program import Program
from jaxdoctor.source.reach import Reach

IMPORTS = "import jax, jax.numpy as jnp"
# They share the fault's words, as real code does, and none of its globals.
UNRELATED = """# unrelated
class Gauge{n}:
    def add(self, x, meter=None):
        self.total = jnp.sum(x)
def scale{n}(x):
    step = jax.jit(Gauge{n}().add)
    return step
out = {n}
"""
FAULTS = {
    "tracer-leak": (
        "class Meter:\n    total = 0.0\n    def add(self, x):\n        self.total += x.sum()\n        return x",
        "meter = Meter()\nstep = jax.jit(meter.add)\nout = step(jnp.ones(3))\nfloat(meter.total)",
    ),
    "concretization": ("@jax.jit\ndef step(x):\n    return x if x > 0 else -x", "out = step(1.0)"),
    "stale-capture": (
        "rate = 1.0\n@jax.jit\ndef step(x):\n    return x * rate",
        "out = step(1.0)\nrate = 2.0\nout = step(1.0)",
    ),
}


@pytest.fixture
def parsed(monkeypatch):
    """Every text that is parsed."""
    texts, parse = [], parsing.parse
    monkeypatch.setattr(parsing, "parse", lambda text, **how: texts.append(text) or parse(text, **how))
    return texts


def program_of(*cells):
    program = Program()
    for count, text in enumerate(cells, 1):
        program.add_cell(count, text, f"<cell {count}>")
    return program


def reach_of(*cells):
    program = program_of(*cells)
    return Reach(program, program.cells[-1])


def counts(documents):
    return [document.cell for document in documents if document.cell]


@pytest.mark.parametrize("family", FAULTS)
def test_unrelated_cells_and_modules_are_not_parsed(book, parsed, family):
    definition, faulty = FAULTS[family]
    book.run(f"{IMPORTS}\n{definition}")
    for number in range(10):
        book.write(f"other{number}.py", f"{IMPORTS}\n{UNRELATED.format(n=number)}")
        book.run(f"import other{number}\n{UNRELATED.format(n=number)}")
    (finding,) = book.watch(faulty).findings
    assert finding.family == family
    assert finding.patches
    assert faulty in parsed
    assert not [text for text in parsed if "# unrelated" in text]


def test_only_the_file_that_a_package_hands_a_name_on_from_is_parsed(book, parsed):
    book.write("lab/__init__.py", "from lab.gauges import *\nfrom .meters import Meter\n")
    book.write("lab/gauges.py", f"{IMPORTS}\n{UNRELATED.format(n=0)}")
    book.write("lab/meters.py", FAULTS["tracer-leak"][0])
    book.run(f"{IMPORTS}\nfrom lab import Meter")
    (finding,) = book.watch(FAULTS["tracer-leak"][1]).findings
    assert (finding.span.path, finding.span.line) == (str(book.folder / "lab/meters.py"), 4)
    assert not [text for text in parsed if "# unrelated" in text]


def test_names_lead_to_definitions_and_to_the_cells_that_use_them():
    found = reach_of(
        IMPORTS,
        "def inner(x): return x",
        "def shadow(inner): return inner",
        "def outer(x): return inner(x)",
        "def forward(x): return x",
        "outer.defvjp(forward, None)",
        "other = jnp.ones(3)",
        "outer(jnp.ones(3))",
    )
    assert counts(found.documents()) == [1, 2, 4, 5, 6, 8]


def test_a_function_that_was_defined_again_is_reached_in_both_texts():
    found = reach_of("def f(): return 1", "g = jit(f)", "def f(): return 2", "def h(): pass", "g()")
    assert counts(found.documents()) == [1, 2, 3, 5]


def test_a_cell_with_a_magic_in_it_is_found_by_its_words():
    found = reach_of("%matplotlib inline\ndef f(x): return x", "%pwd\ng = 1", "f(1)")
    assert counts(found.documents()) == [1, 3]


def test_a_global_that_every_cell_uses_does_not_bring_them_all():
    found = reach_of("data = 1", *(f"copy{number} = data" for number in range(100)), "print(data)")
    assert len(counts(found.documents())) == 1 + 2 * reach.NEAREST_USES
    assert len(counts(found.documents(containing="data"))) == 102


def test_a_long_chain_of_definitions_is_cut_at_its_far_end(monkeypatch):
    monkeypatch.setattr(reach, "MOST_CELL_LINES", 10)
    found = reach_of("def f0(): pass", *(f"def f{n + 1}(): f{n}()" for n in range(50)), "f50()")
    assert counts(found.documents()) == list(range(42, 53))


def test_imports_are_followed_only_so_far(book, parsed, monkeypatch):
    monkeypatch.setattr(reach, "MOST_FILE_LINES", 9)
    book.write("level0.py", "def f(): pass\n")
    for level in range(1, 10):
        book.write(f"level{level}.py", f"import level{level - 1}\ndef f(): level{level - 1}.f()\n")
    book.run("import level9\nlevel9.f()")
    found = Reach(book.program, book.program.cells[-1])
    assert {document.module for document in found.documents() if document.path} == {"level7", "level8", "level9"}
    assert len(parsed) == 4


def test_an_error_inside_a_local_library_does_not_read_the_rest_of_it(book, parsed):
    book.write("envs.py", "class Env:\n    def step(self, action):\n        assert int(action) in (0, 1)\n")
    book.write("others.py", "# unrelated\nclass Other:\n    def step(self, action): pass\n")
    book.run(f"{IMPORTS}\nimport envs, others\ndef play(env, action): return env.step(action)")
    assert book.watch("jax.jit(lambda action: play(envs.Env(), action))(1)").findings
    assert not [text for text in parsed if "# unrelated" in text]


def test_a_patch_knows_of_callers_that_the_fault_did_not_reach():
    calls = [f"quick({number})" for number in range(40)]
    found = reach_of(IMPORTS, "def f(x): return x", "quick = jax.jit(f)", *calls, "f(0)")
    function = names.resolve(found.watched.tree.body[0].value.func)
    assert list(map(syntax.text, transformations.calls_to(function))) == [*calls, "f(0)"]


def test_a_patch_knows_of_callers_in_other_modules(book, parsed):
    book.write("core.py", "def norm(x): return x\n")
    book.write("wrapped.py", "import jax\nfrom core import norm as plain\nquick = jax.jit(plain)\n")
    book.write("user.py", "import wrapped\ndef go(): return wrapped.quick(2)\n")
    book.write("apart.py", "# unrelated\ndef norm(x): return norm(x)\n")
    book.run("import apart, core, user\ncore.norm(1)")
    found = Reach(book.program, book.program.cells[-1])
    assert [document.module for document in found.documents() if document.path] == ["core"]
    function = found.module("core").tree.body[0]
    assert list(map(syntax.text, transformations.calls_to(function))) == ["wrapped.quick(2)", "core.norm(1)"]
    assert not [text for text in parsed if "# unrelated" in text]


def test_a_star_import_is_followed(book):
    book.write("first.py", "from second import *\n")
    book.write("second.py", "from first import *\ndef helper(): pass\n")
    book.run("from first import *\nhelper(), len('')")
    helper, builtin = (call.func for call in book.program.cells[-1].nodes if isinstance(call, ast.Call))
    assert syntax.document(names.resolve(helper)).module == "second"
    assert names.resolve(builtin) is builtin


def test_a_reach_stands_still_while_the_kernel_goes_on():
    program = program_of("def f(): return 1", "f()")
    found = Reach(program, program.cells[-1])
    program.add_cell(3, "def f(): return 2", "<cell 3>")
    assert counts(found.documents(containing="f")) == [1, 2]
