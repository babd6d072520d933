"""Which patches the state families offer, and which comes first."""

import ast
from functools import partial

from jaxdoctor.source import edits

SCALE = "import jax\n\ndef scale(x):\n    return gain * x\n\nstep = jax.jit(scale)\n"


def new_functions(patch, text, cell):
    changed = edits.apply(text, [edit for edit in patch.edits if edit.span.cell == cell])
    before, after = (sum(isinstance(n, ast.FunctionDef) for n in ast.walk(ast.parse(t))) for t in (text, changed))
    return after - before


def test_a_changed_number_goes_into_the_calls_before_any_wrapper_is_written(book):
    text = SCALE + "gain = 1.0\na = step(1.0)\ngain = 2.0\nb = step(1.0)\n"
    direct, wrapped, cleared = book.watch(text).findings[0].patches
    assert [new_functions(patch, text, 1) for patch in (direct, wrapped)] == [0, 1]
    assert cleared.edits[0].new.strip() == "step.clear_cache()"


def test_many_calls_are_left_as_they_are(book):
    text = SCALE + "gain = 1.0\n" + "a = step(1.0)\n" * 12 + "gain = 2.0\nb = step(1.0)\n"
    assert new_functions(book.watch(text).findings[0].patches[0], text, 1) == 1


def test_a_cell_that_was_edited_in_place_needs_no_edit(book, monkeypatch):
    def run_as_one_cell(text):
        with monkeypatch.context() as patched:
            patched.setattr(book.program, "add_cell", partial(book.program.add_cell, cell_id="settings"))
            book.run(text)

    run_as_one_cell("def gain():\n    return 1.0\n")
    book.watch(SCALE.replace("gain", "gain()") + "a = step(1.0)\n")
    run_as_one_cell("def gain():\n    return 2.0\n")
    patches = book.watch("b = step(1.0)\n").findings[0].patches
    assert patches[0].edits == ()
    assert [(span.cell, span.line) for span in patches[0].again] == [(2, 3)]
    assert not any("clear_cache" in edit.new for patch in patches for edit in patch.edits)


def titles_for(book, store, call):
    book.run("import jax, types\nbox = types.SimpleNamespace(seen=[])\n")
    text = f"@jax.jit\ndef f(x):\n    {store}\n    return x\n{call}\n"
    return " ".join(patch.title for patch in book.watch(text).findings[0].patches)


def test_no_callback_keeps_only_the_last_example(book):
    assert "callback" not in titles_for(book, "box.last = x", "y = jax.vmap(f)(jax.numpy.ones(2))")


def test_a_callback_may_log_every_example(book):
    assert "callback" in titles_for(book, "box.seen.append(x)", "y = jax.vmap(f)(jax.numpy.ones(2))")


def test_a_scan_returns_a_log_in_place_of_nothing(book):
    text = (
        "import jax\nlog = []\ndef body(total, x):\n    log.append(x)\n    return total + x, None\n"
        "total = jax.lax.scan(body, 0.0, jax.numpy.ones(2))[0]\n"
    )
    assert "return total + x, x\n" in edits.apply(text, book.watch(text).findings[0].patches[0].edits)
