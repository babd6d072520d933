"""A file that was edited after its import is not blamed for what the old code does."""

import pytest

from jaxdoctor.source.reach import Reach

MODULE = """import jax

@jax.jit
def clip(x, n=0):
    return x if x > -1 else -x
"""
EDITS = {
    "a name of the same length": MODULE.replace("if x", "if n"),
    "a number with the same hash": MODULE.replace("-1", "-2"),
    "a docstring": MODULE.replace("    return", '    """Keeps it positive."""\n    return'),
}
CALL = "clips.clip(1.0)"

pytestmark = pytest.mark.stacks


def marked_files(report):
    return {span.path for finding in report.findings for span in finding.spans() if span.path}


def changed(book):
    return list(Reach(book.program, book.program.cells[-1], book.evidence).changed)


@pytest.fixture
def imported(book):
    book.write("clips.py", MODULE)
    book.run("import clips, importlib")
    return book


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_from_before_jaxdoctor_was_loaded_shows_in_the_running_code(imported, edit):
    imported.write("clips.py", EDITS[edit])
    report = imported.watch(CALL)
    assert imported.error
    assert not marked_files(report)
    assert changed(imported) == ["clips"]
    assert any("reload" in note for note in report.notes)


def test_an_edit_outside_any_function_shows_in_the_file(imported):
    imported.program.note_imports()
    imported.write("clips.py", MODULE.replace("@jax.jit", "@jax.jit(static_argnums=0)"))
    assert not marked_files(imported.watch(CALL))
    assert changed(imported) == ["clips"]


def test_a_comment_at_the_end_changes_nothing(imported):
    assert marked_files(imported.watch(CALL))
    imported.write("clips.py", f"{MODULE}# to do\n")
    assert marked_files(imported.watch(CALL))
    assert not changed(imported)


def test_a_reload_counts_but_not_for_a_function_that_outlives_it(imported):
    imported.watch("old = clips.clip")
    imported.write("clips.py", MODULE.replace("-1", "-10"))
    imported.run("importlib.reload(clips)")
    assert marked_files(imported.watch(CALL))
    assert not changed(imported)
    assert not marked_files(imported.watch("old(1.0)"))
    assert changed(imported) == ["clips"]


def test_an_edited_module_that_the_fault_does_not_reach_is_not_mentioned(imported):
    imported.write("plots.py", "size = 1\n")
    imported.watch("import plots")
    imported.write("plots.py", "size = 20\n")
    report = imported.watch(CALL)
    assert marked_files(report)
    assert not report.notes
