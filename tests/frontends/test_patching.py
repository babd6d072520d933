import os
import py_compile
import subprocess
import sys
from dataclasses import replace

import pytest

from jaxdoctor.frontends import files, patching
from jaxdoctor.source import edits
from jaxdoctor.source.program import Program
from tests.support.reports import edit, finding, patch, report, span


def changes_of(path, old="x = 1", new="x = 2\ny = 3"):
    program = Program()
    file = program.file(str(path))
    made = report(program, finding(span(file, old), patches=(patch(edit(file, old, new)),)))
    return lambda: patching.file_changes(made, made.patches[0])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"a = 0\r\nx = 1\r\n", b"a = 0\r\nx = 2\r\ny = 3\r\n"),
        (b"a = 0\r\nx = 1", b"a = 0\r\nx = 2\r\ny = 3"),
        (b"a = 0\rx = 1\r", b"a = 0\rx = 2\ry = 3\r"),
        (b"a = 0\r\nx = 1\n", b"a = 0\r\nx = 2\ny = 3\n"),
        (b"\xef\xbb\xbfx = 1\n", b"\xef\xbb\xbfx = 2\ny = 3\n"),
        (b"# coding: latin-1\n'\xe9';\tx = 1\n", b"# coding: latin-1\n'\xe9';\tx = 2\ny = 3\n"),
    ],
)
def test_only_the_patched_text_changes(tmp_path, before, after):
    path = tmp_path / "modèle.py"
    path.write_bytes(before)
    changes = changes_of(path)()
    files.write_all(changes)
    assert path.read_bytes() == after
    files.write_all([change.reversed() for change in changes])
    assert path.read_bytes() == before


def test_a_link_and_a_mode_are_kept(tmp_path):
    target, link = tmp_path / "target.py", tmp_path / "link.py"
    target.write_text("x = 1\n")
    target.chmod(0o751)
    link.symlink_to(target)
    files.write_all(changes_of(link)())
    assert link.is_symlink()
    assert target.read_text() == "x = 2\ny = 3\n"
    assert target.stat().st_mode & 0o777 == 0o751
    assert sorted(tmp_path.iterdir()) == [link, target]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [(lambda path: path.write_text("x = 1\nz = 0\n"), "has changed"), (os.unlink, "cannot be read")],
)
def test_a_file_that_has_changed_is_refused(tmp_path, spoil, cause):
    path = tmp_path / "model.py"
    path.write_text("x = 1\n")
    changes = changes_of(path)
    spoil(path)
    with pytest.raises(files.FileError, match=cause):
        changes()


def test_text_that_the_encoding_lacks_is_refused(tmp_path):
    (path := tmp_path / "model.py").write_text("# coding: ascii\nx = 1\n")
    with pytest.raises(files.FileError, match="cannot take the patch"):
        changes_of(path, new="λ = 1")()


def test_a_failed_write_leaves_every_file_as_it_was(tmp_path, monkeypatch):
    first, second = paths = [tmp_path / "first.py", tmp_path / "second.py"]
    for path in paths:
        path.write_text("x = 1\n")
    replace = os.replace

    def full_disk(source, target):
        if target == second:
            raise OSError(28, "No space left on device")
        replace(source, target)

    monkeypatch.setattr(os, "replace", full_disk)
    with pytest.raises(files.FileError, match="No space left"):
        files.write_all([*changes_of(first)(), *changes_of(second)()])
    assert {path: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(paths, "x = 1\n")


def test_stale_bytecode_does_not_hide_a_patch_of_the_same_length(tmp_path):
    (path := tmp_path / "model.py").write_text("x = 1\n")
    py_compile.compile(path)
    status = path.stat()
    files.write_all(changes_of(path, new="x = 2")())
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert subprocess.check_output([sys.executable, "-c", "import model; print(model.x)"], cwd=tmp_path) == b"2\n"


def test_all_takes_each_findings_first_verified_patch_unless_it_conflicts():
    program = Program()
    cell = program.add_cell(1, "one = two + three + four", "<cell 1>")
    shared = edit(cell, "one", "1")
    offers = [
        (patch(edit(cell, "four", "?"), status="runs"), patch(shared, edit(cell, "two", "2"), rerun=(4,))),
        (patch(shared, edit(cell, "three", "3"), rerun=(1, 4)),),
        (patch(edit(cell, "two + three", "5")),),
        (patch(edit(cell, "four", "4"), status="untested"),),
    ]
    made = report(program, *(finding(span(cell, "one"), patches=patches) for patches in offers))
    combined, skipped = patching.combined(made)
    assert edits.apply(cell.text, combined.edits) == "1 = 2 + 3 + four"
    assert combined.title == "patches 2 and 3"
    assert skipped == ["patch 4 is skipped: it edits the same text as patch 2", "no verified patch for: it leaks"]


def test_all_leaves_the_patch_of_a_hint():
    program = Program()
    cell = program.add_cell(1, "one = two", "<cell 1>")
    fault, hinted = (finding(span(cell, old), patches=(patch(edit(cell, old, "0")),)) for old in ("one", "two"))
    hint = replace(hinted, severity="hint")
    assert patching.combined(report(program, hint)) == (None, [])
    combined, _ = patching.combined(report(program, hint, fault))
    assert (combined.title, combined.edits) == ("patch 2", fault.patches[0].edits)
