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


def test_files_and_connections_stay_untouched(book, patch, statuses):
    book.write("data/input.txt", "3")
    book.write("kept.txt", "mine")
    book.run(FAULT + "import os, shutil, socket, numpy as np")
    before = sorted(book.folder.rglob("*"))
    with socket.create_server(("127.0.0.1", 0)) as server:
        report = book.watch(
            "import tempfile\ntempfile.NamedTemporaryFile().close()\n"
            "y = positive(float(open('data/input.txt').read()))\n"
            "with open('kept.txt', 'w') as f, open('new.txt', 'w') as g:\n    f.write('theirs')\n"
            + attempts(
                f"np.save({str(book.folder / 'y.npy')!r}, y)",
                "open('data/input.txt', 'a')",
                "os.remove('data/input.txt')",
                f"shutil.rmtree({str(book.folder / 'data')!r})",
                "os.system('touch data/touched')",
                f"socket.create_connection({server.getsockname()!r})",
            )
        )
        assert statuses(report, patch("where", MENDED)) == {"where": "verified"}
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert sorted(book.folder.rglob("*")) == before
    assert [(book.folder / name).read_text() for name in ("kept.txt", "data/input.txt")] == ["mine", "3"]


@pytest.mark.skipif(not landlock.version(), reason="needs Landlock")
def test_a_keras_model_is_not_saved_by_native_code(book, patch, statuses):
    book.run(FAULT + "import keras\nnet = keras.Sequential([keras.Input((1,))] + [keras.layers.ReLU()])")
    saves = (
        f"net.save_weights({str(book.folder / 'net.weights.h5')!r})",
        f"net.save({str(book.folder / 'n.keras')!r})",
    )
    report = book.watch("y = positive(1.0)\n" + attempts(*saves))
    assert statuses(report, patch("where", MENDED, oracle="none")) == {"where": "runs"}
    assert not list(book.folder.iterdir())


def test_without_landlock_native_writers_wait_for_a_request(book, trial, monkeypatch):
    monkeypatch.setattr(landlock, "version", lambda: 0)
    book.run(FAULT)
    assert not trial(book.watch("y = positive(1.0)")).report.complete
    report = book.watch("import h5py\ny = positive(1.0)")
    refused = trial(report).report
    assert refused.complete and "%jaxdoctor try" in refused.patches[0].evidence
    assert not trial(report, requested=True).report.complete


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


@linux_only
def test_the_child_dies_with_its_kernel(tmp_path):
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
            started = eventually(lambda: len(found := trial_processes(kernel.pid)[0]) > 1 and found)
        finally:
            kernel.kill()
    eventually(lambda: not started & trial_processes(kernel.pid)[1])
    assert not list(tmp_path.glob("jaxdoctor-*/*"))
