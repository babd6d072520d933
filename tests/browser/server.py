"""A Jupyter server on a loopback port, with settings and kernels of its own."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import sysconfig
import time
from contextlib import contextmanager, suppress
from pathlib import Path

BUNDLE = Path(__file__).parents[2] / "labextension" / "dist"

SERVER = os.environ.get("JAXDOCTOR_TEST_SERVER")
"""Another environment's jupyter-lab or jupyter-notebook. By default, this environment's JupyterLab."""

KERNEL = os.environ.get("JAXDOCTOR_TEST_KERNEL", sys.executable)
"""The Python that kernels run on."""

INSTALLED = bool(os.environ.get("JAXDOCTOR_TEST_INSTALLED"))
"""Use the kernel and the panel of the server's environment, in place of this Python and the checkout's panel."""

SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/docmanager-extension/plugin": {"autosave": False},
}


@contextmanager
def jupyter_server(home):
    """Yields the server's URL, token and root folder."""
    root, token = home / "root", secrets.token_hex()
    root.mkdir()
    for plugin, settings in SETTINGS.items():
        _write_json(home / "config/lab/user-settings" / f"{plugin}.jupyterlab-settings", settings)
    if not INSTALLED:
        shutil.copytree(BUNDLE, home / "data/labextensions/jaxdoctor")
        _add_kernel(home, "python3", [KERNEL], {})
        # Without the site module, Python does not see an editable install.
        _add_kernel(home, "without-jaxdoctor", [sys.executable, "-S"], {"PYTHONPATH": sysconfig.get_path("purelib")})

    command = [SERVER] if SERVER else [sys.executable, "-m", "jupyterlab"]
    options = ["--no-browser", "--allow-root", "--expose-app-in-browser", "--ip=127.0.0.1", "--port=0"]
    options += ["--LabApp.extension_manager=readonly", f"--ServerApp.root_dir={root}"]
    environment = {
        **os.environ,
        "JUPYTER_TOKEN": token,
        "JUPYTER_PATH": str(home / "data"),
        "JUPYTER_DATA_DIR": str(home / "data"),
        "JUPYTER_CONFIG_DIR": str(home / "config"),
        "JUPYTER_RUNTIME_DIR": str(home / "runtime"),
        "IPYTHONDIR": str(home / "ipython"),
        "KERAS_BACKEND": "jax",
    }
    with (home / "server.log").open("w") as log:
        process = subprocess.Popen([*command, *options], cwd=root, env=environment, stdout=log, stderr=log)
    try:
        yield _wait_for_url(home, process), token, root
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):  # it can hang if it is stopped soon after its start
            process.wait(10)
        process.kill()


def _wait_for_url(home, process):
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        for path in home.glob("runtime/jpserver-*.json"):
            if (text := path.read_text()).endswith("}"):
                return json.loads(text)["url"]
        time.sleep(0.1)
    raise RuntimeError(f"Jupyter did not start:\n{(home / 'server.log').read_text()}")


def _add_kernel(home, name, python, environment):
    argv = [*python, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec = {"argv": argv, "env": environment, "display_name": "Python 3", "language": "python"}
    _write_json(home / "data/kernels" / name / "kernel.json", spec)


def _write_json(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(data))
