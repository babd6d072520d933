"""The deadline for patches holds inside a builder, and parsing on another thread hides no warning."""

import ast
import sys
import threading
import time
import warnings

import pytest

from jaxdoctor import deadline, patches
from jaxdoctor.source import parsing
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault
from tests.support.reports import edit, finding, patch, report, span


@pytest.mark.stacks
def test_an_endless_builder_is_ended_and_costs_only_the_patches_after_it(monkeypatch):
    program, ended = Program(), threading.Event()
    cell = program.add_cell(1, "size = [2]", "<cell 1>")

    def endless():
        try:
            while True:
                sum(range(100))
        finally:
            ended.set()

    quick, found = patch(edit(cell, "[2]", "(2,)")), finding(span(cell, "[2]"))
    builder = patches.PatchBuilder([(found, Fault("a list", found.span, patches=[lambda: quick, endless]))], program)
    monkeypatch.setattr(patches, "PATCH_SECONDS", 0.2)
    result = builder.add_to(report(program, found))
    assert (result.patches, result.notes) == (
        (quick,),
        ("some patches are left out, since building them took over 0.2 s",),
    )
    assert ended.wait(60)


def test_an_import_is_neither_counted_nor_cut_short(tmp_path, monkeypatch):
    (tmp_path / "slow_to_import.py").write_text("import time\ntime.sleep(0.3)\nwhole = True")
    monkeypatch.syspath_prepend(tmp_path)

    def work():
        __import__("slow_to_import")
        while True:
            time.sleep(0.01)

    assert not deadline.run(work, 60, lambda: "slow_to_import" in sys.modules)
    assert sys.modules.pop("slow_to_import").whole


@pytest.mark.stacks
def test_parsing_hides_its_own_warnings_and_none_of_another_threads(monkeypatch):
    def cell():
        warnings.warn("the user's", stacklevel=1)
        warnings.filterwarnings("error", "set meanwhile")

    def parse_beside_a_cell(*arguments, parse=ast.parse):
        (thread := threading.Thread(target=cell)).start()
        thread.join()
        return parse(*arguments)

    with warnings.catch_warnings(record=True, action="always") as caught, monkeypatch.context() as patched:
        patched.setattr(ast, "parse", parse_beside_a_cell)
        before = len(warnings.filters)
        assert parsing.parse(r"pattern = '\d'", cell=True).body
        assert [str(warning.message) for warning in caught] == ["the user's"]
        assert (warnings.filters[0][1].pattern, len(warnings.filters)) == ("set meanwhile", before + 1)
