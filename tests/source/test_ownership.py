"""A library is known by what was imported and installed, wherever its folder is."""

import shutil
import subprocess
import sys
from pathlib import Path

import jax
import pytest

from jaxdoctor.source import ownership

SCRIPT = """
import jax, jaxdoctor
assert "clone" in jax.__file__
try:
    with jaxdoctor.watch() as run:
        jax.jit(lambda x: x if x > 0 else -x)(1.0)
except TypeError:
    (finding,) = run.report.findings
    print(finding.family, finding.span.path, finding.span.line, run.report.traces)
"""


@pytest.mark.parametrize(
    ("beside", "library"),
    [
        ({"tools-1.0.dist-info/RECORD": "tools/core.py,sha256=0,1\n"}, "tools"),  # pip install --target
        ({"other-1.0.dist-info/RECORD": "other/core.py,sha256=0,1\n"}, None),
        ({"tools.egg-info/SOURCES.txt": "tools/core.py\n", "pyproject.toml": ""}, None),  # the user's, editable
    ],
)
def test_a_package_is_a_library_if_an_installer_put_it_there(book, beside, library):
    for path, text in {"tools/__init__.py": "", "tools/core.py": "", **beside}.items():
        book.write(path, text)
    book.run("import tools.core")
    filename = book.namespace["tools"].core.__file__
    assert (ownership.library_of(filename), ownership.is_user_file(filename)) == (library, library is None)


def test_a_folder_of_the_users_may_have_a_librarys_name(book):
    book.write("experiments/jax/train.py", "")
    book.run("import experiments.jax.train as train")
    assert ownership.is_user_file(book.namespace["train"].__file__)


def test_a_clone_of_jax_is_still_jax(tmp_path):
    shutil.copytree(Path(jax.__file__).parent, tmp_path / "clone" / "jax")
    script = tmp_path / "clone" / "train.py"
    script.write_text(SCRIPT)
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert done.stdout.split() == ["concretization", str(script), "6", "1"], done.stderr
