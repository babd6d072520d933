"""The trial works where the kernel does: with its paths, its working directory, its threads and its open files."""

import sys

import pytest

from tests.trial.test_confinement import FAULT, MENDED, contents


@pytest.fixture(autouse=True)
def like_ipython(book, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    book.namespace["_dh"] = [book.folder]


def assert_verified_alone(book, report, tried):
    before = contents(book.folder)
    after = tried.wait()
    assert [patch.status for patch in after.patches] == ["verified"], after.patches
    assert ([finding.span for finding in after.findings], after.notes) == ([report.findings[0].span], ())
    assert contents(book.folder) == before


def test_modules_on_folders_that_were_added_to_the_path(book, patch, trial):
    book.write("src/gates/__init__.py", "")
    book.write("src/gates/relu.py", "from sizes import ONE\n" + FAULT)
    book.write("vendor/sizes.py", "from origin import ZERO\nONE = ZERO + 1")
    book.write("extra/origin.py", "ZERO = 0.0")
    book.write("runs/keep", "")
    book.run("import os, sys\nsys.path.insert(0, 'src')\nsys.path.append(os.path.join(os.getcwd(), 'vendor'))")
    book.run("sys.path += ['extra']\nimport gates.relu\nsys.path = sys.path[:-1]")
    book.run("os.chdir('runs')")
    report = book.watch("y = gates.relu.positive(gates.relu.ONE)")
    assert_verified_alone(book, report, trial(report, patch("where", MENDED)))


def test_a_clone_that_hides_an_installed_library(book, patch, trial, monkeypatch):
    monkeypatch.delitem(sys.modules, "optax", raising=False)
    book.write("clone/optax/__init__.py", "RATE = 0.5")
    book.run(FAULT + "import sys\nsys.path.insert(0, 'clone')\nimport optax")
    report = book.watch("y = positive(optax.RATE)")
    try:
        assert_verified_alone(book, report, trial(report, patch("where", MENDED)))
    finally:
        del sys.modules["optax"]


def test_data_above_a_working_directory_that_moved(book, patch, trial):
    book.write("start.txt", "1")
    book.write("data/x.csv", "2,3")
    book.write("work/a/here.txt", "4")
    book.write("work/a/a/here.txt", "5")
    book.run(FAULT + "import os, pathlib, numpy as np\nfirst = lambda text=open('start.txt').read(): float(text)")
    book.run("os.chdir('work')")
    for _ in range(2):  # a cell that ran twice is replayed once
        book.run("os.chdir('a')")
    report = book.watch(
        "x = np.loadtxt('../../../data/x.csv', delimiter=',')[0] + first()\n"
        "assert (pathlib.Path.cwd() / 'here.txt').read_text() == '5'\n"
        "y = positive(float(x))"
    )
    assert_verified_alone(book, report, trial(report, patch("where", MENDED)))


def test_the_watched_cell_moves_after_a_magic_did(book, patch, trial, monkeypatch):
    book.write("project/data/x.txt", "2")
    book.run(FAULT + "import os")
    book.program.add_cell(2, "%cd project", "<cell of a magic>")
    monkeypatch.chdir("project")
    book.namespace["_dh"].append(book.folder / "project")
    report = book.watch(
        "def main():\n    os.chdir('data')\n    return positive(float(open('x.txt').read()))\ny = main()"
    )
    assert_verified_alone(book, report, trial(report, patch("where", MENDED)))
    monkeypatch.undo()


@pytest.mark.stacks
def test_thread_pools_open_logs_and_temporary_folders(book, patch, trial):
    book.write("logs/steps.csv", "step\n")
    book.write("events.log", "started\n")
    book.run(
        FAULT + "import logging, pathlib, tempfile\n"
        "from concurrent.futures import ThreadPoolExecutor\nfrom multiprocessing.pool import ThreadPool\n"
        f"steps = open('logs/steps.csv', 'a')\nhandler = logging.FileHandler({str(book.folder / 'events.log')!r})\n"
    )
    report = book.watch(
        "with ThreadPool(2) as pool, ThreadPoolExecutor(2) as executor:\n"
        "    xs = list(executor.map(float, pool.map(abs, [-1, 2])))\n"
        "with tempfile.TemporaryDirectory() as folder:\n    pathlib.Path(folder, 'x').touch()\n"
        "for x in xs:\n    y = positive(x)\n    steps.write('1\\n'), steps.flush()\n"
        "    handler.emit(logging.makeLogRecord({'msg': 'step'}))\n"
        "assert open('logs/steps.csv').read().split() == ['step', '1', '1']\n"
        "assert open(handler.baseFilename).read().split() == ['started', 'step', 'step']\n"
    )
    try:
        assert_verified_alone(book, report, trial(report, patch("where", MENDED)))
    finally:
        book.run("steps.close(), handler.close()")
