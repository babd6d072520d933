"""Runs Python on a pseudo-terminal. `pexpect.spawn` would fork this process, which JAX's threads make unsafe."""

import os
import pty
import subprocess
import sys
import termios
from contextlib import contextmanager

from pexpect.fdpexpect import fdspawn


@contextmanager
def terminal(*arguments, cwd):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (90, 200))
    environment = {**os.environ, "IPYTHONDIR": str(cwd), "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    environment.pop("NO_COLOR", None)
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen([sys.executable, *arguments], cwd=cwd, env=environment, **streams) as process:
        os.close(theirs)
        try:
            yield fdspawn(ours, timeout=60, encoding="utf-8")
        finally:
            process.kill()
            os.close(ours)
