import os
import socket
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

from jaxdoctor.trial import Limits, landlock

FAULT = "import jax, jax.numpy as jnp\n@jax.jit\ndef positive(x):\n    return x if x > 0 else 0.0\n"
MENDED = "x if x > 0 else 0.0", "jnp.where(x > 0, x, 0.0)"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def attempts(*statements):
    """Code that fails unless each statement is refused."""
    return "".join(f"try:\n    {each}\nexcept OSError:\n    pass\nelse:\n    1 / 0\n" for each in statements)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def trial_processes(parent):
    stats = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, above = path.read_text().rpartition(")")[2].split()[:2]
        except OSError:
            continue
        stats |= {int(path.parent.name): int(above)} if state != "Z" else {}
    children = {pid for pid, above in stats.items() if above == parent}
    return children | {pid for pid, above in stats.items() if above in children}, stats.keys()


def eventually(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


@pytest.fixture(params=["landlock", "audit hook alone"])
def system(request, monkeypatch):
    if request.param != "landlock":
        monkeypatch.setattr(landlock, "version", lambda: 0)
    elif not landlock.version():
        pytest.skip("needs Landlock")


@pytest.mark.usefixtures("system")
def test_files_and_connections_stay_untouched(book, patch, trial):
    book.write("data/input.txt", "3")
    book.write("kept.txt", "mine")
    h5py = pytest.importorskip("h5py")
    book.run(FAULT + "import os, shutil, socket, h5py, numpy as np")
    with h5py.File(book.folder / "weights.h5", "w") as file:
        file["w"] = 1.0
    before = contents(book.folder)
    with socket.create_server(("127.0.0.1", 0)) as server:
        report = book.watch(
            "y = positive(float(open('data/input.txt').read()) + float(h5py.File('weights.h5', 'r')['w'][()]))\n"
            "with open('kept.txt', 'w') as f, open('data/input.txt', 'a') as g:\n    f.write('x'), g.write('x')\n"
            f"def store():\n    np.save({str(book.folder / 'y.npy')!r}, y)\n    shutil.rmtree('data')\nstore()\n"
            + attempts(
                f"os.remove({str(book.folder / 'kept.txt')!r})",
                f"shutil.rmtree({str(book.folder / 'data')!r})",
                f"os.unlink('kept.txt', dir_fd=os.open({str(book.folder)!r}, os.O_RDONLY))",
                f"h5py.File({str(book.folder / 'weights.h5')!r}, mode='w')",
                f"os.system({f'touch {book.folder}/touched'!r})",
                f"socket.create_connection({server.getsockname()!r})",
            )
        )
        (tried,) = trial(report, patch("where", MENDED, oracle="none")).wait().patches
        assert tried.status == "runs" and "ZeroDivisionError" not in tried.evidence, tried.evidence
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert contents(book.folder) == before


SAVES = """
import sys, h5py
saved, save_every = [], 10
def save_mean(x):
    saved.append(float(x))
def store(path):
    h5py.File(path, "w").close()
"""


def test_without_landlock_only_a_native_write_that_is_made_waits_for_a_request(book, patch, trial, monkeypatch):
    pytest.importorskip("h5py")
    monkeypatch.setattr(landlock, "version", lambda: 0)
    book.run(FAULT + SAVES)
    report = book.watch("y = positive(1.0)\nsave_mean(y)\nif not saved:\n    store('never.h5')")
    assert trial(report, patch("where", MENDED)).wait().patches[0].status == "verified"

    target = book.folder / "asked.h5"
    report = book.watch(f"y = positive(1.0)\nstore({str(target)!r})")
    trial(report, patch("where", MENDED)).wait()
    assert not target.exists()
    trial(report, patch("where", MENDED, oracle="none"), requested=True).wait()
    assert target.exists()


def test_a_refusal_that_the_code_hides_is_not_held_against_a_patch(book, patch, trial):
    book.run(
        FAULT + "import subprocess, sys\n"
        "def revision():\n"
        "    try:\n        return subprocess.check_output([sys.executable, '-c', 'print(1)'])\n"
        "    except OSError:\n        return None\n"
    )
    report = book.watch("y = positive(1.0)\ntag = revision().strip()")
    (tried,) = trial(report, patch("where", MENDED)).wait().patches
    assert "a trial may not start a process" in tried.evidence and "AttributeError" not in tried.evidence


@pytest.mark.usefixtures("system")
def test_nor_is_a_native_write_that_fails_quietly(book, patch, trial):
    pytest.importorskip("h5py")
    book.run(
        FAULT + "import h5py\n"
        f"def log():\n    try:\n        return h5py.File({str(book.folder / 'log.h5')!r}, 'w')\n"
        "    except OSError:\n        return None\n"
    )
    report = book.watch("y = positive(1.0)\nlog().close()")
    (tried,) = trial(report, patch("where", MENDED)).wait().patches
    assert "a trial may not" in tried.evidence and "native code" in tried.evidence


def test_a_patch_that_crashes_or_fills_memory_is_untested_and_the_next_is_tried(book, patch, trial):
    book.run(FAULT + "import os, time, numpy as np")
    report = book.watch("y = positive(1.0)")
    patches = [
        patch("crash", (MENDED[0], "os.abort()")),
        patch("greedy", (MENDED[0], "(np.ones(2**27), time.sleep(100))")),
        patch("where", MENDED),
    ]
    tried = {each.title: each for each in trial(report, *patches, limits=Limits(memory=800 * 2**20)).wait().patches}
    assert tried["where"].status == "verified"
    assert (tried["crash"].status, tried["greedy"].status) == ("untested", "untested")
    assert "crashed" in tried["crash"].evidence and "800 MB" in tried["greedy"].evidence


def test_a_hang_ends_at_the_time_limit(book, patch, trial):
    book.run(FAULT + "import time")
    report = book.watch("y = positive(1.0)")
    updates = []
    hanging = trial(report, patch("hang", (MENDED[0], "time.sleep(1000)")), limits=Limits(seconds=5))
    assert not hanging.report.complete and hanging.report.patches[0].status == "pending"
    hanging.start(updates.append)
    assert hanging.wait() == updates[-1] and updates[-1].complete
    assert updates[-1].patches[0].status == "untested" and "limit of 5 s" in updates[-1].patches[0].evidence


@linux_only
def test_cancelling_ends_the_child(book, patch, trial):
    book.run(FAULT + "import time")
    hanging = trial(book.watch("y = positive(1.0)"), patch("hang", (MENDED[0], "time.sleep(1000)")))
    others = trial_processes(os.getpid())[0]
    hanging.start()
    started = eventually(lambda: trial_processes(os.getpid())[0] - others)
    hanging.cancel()
    report = hanging.wait()
    assert report.complete and report.patches[0].evidence == "the trial was cancelled"
    eventually(lambda: not started & trial_processes(os.getpid())[1])


@pytest.fixture
def not_linux(tmp_path_factory, monkeypatch):
    """New processes go without what only Linux has: Landlock, a signal on the parent's death, and a safe fork."""
    folder = tmp_path_factory.mktemp("site")
    (folder / "sitecustomize.py").write_text(
        "from jaxdoctor.trial import landlock\n"
        "landlock.version = landlock.set_process_option = lambda *_: 0\n"
        "import multiprocessing\nget = multiprocessing.get_context\n"
        "multiprocessing.get_context = lambda method=None: get('spawn')\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    monkeypatch.setattr(landlock, "version", lambda: 0)


@pytest.mark.usefixtures("not_linux")
def test_runs_that_are_spawned_verify_a_patch(book, patch, statuses):
    book.write("x.txt", "2")
    book.run(FAULT + "from multiprocessing.pool import ThreadPool")
    report = book.watch("y = positive(ThreadPool(1).apply(lambda: float(open('x.txt').read())))")
    assert statuses(report, patch("where", MENDED)) == {"where": "verified"}


@linux_only
@pytest.mark.parametrize(("moment", "is_linux"), [("job", True), ("tmp*/0", True), ("tmp*/0", False)])
def test_a_killed_kernel_leaves_no_process_and_no_folder(tmp_path, request, moment, is_linux):
    """It is killed once the job is written, or once a run has made its workspace."""
    if not is_linux:
        request.getfixturevalue("not_linux")
    script = f"""
        from tests.support.notebook import notebook
        from jaxdoctor.trial import Limits, Trial
        with notebook() as book:
            book.run({FAULT!r})
            report = book.watch("y = positive(1.0)\\nimport time\\ntime.sleep(1000)")
            Trial(report, book.evidence, book.program, book.namespace, Limits(seconds=2000)).wait()
    """
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    root = Path(__file__).parents[2]
    with subprocess.Popen([sys.executable, "-c", textwrap.dedent(script)], cwd=root, env=environment) as kernel:
        try:
            eventually(lambda: list(tmp_path.glob(f"jaxdoctor-*/{moment}")))
            started = trial_processes(kernel.pid)[0]
        finally:
            kernel.kill()
    eventually(lambda: not started & trial_processes(kernel.pid)[1])
    assert started and not list(tmp_path.glob("jaxdoctor-*"))
