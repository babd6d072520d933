"""Tells the user's code from installed code."""

from __future__ import annotations

import os
import sys
import sysconfig
from functools import lru_cache
from pathlib import PurePath
from types import ModuleType

_OURS = os.path.dirname(os.path.dirname(__file__)) + os.sep
_INSTALLED = (_OURS, *(sysconfig.get_path(name) + os.sep for name in ("stdlib", "platstdlib", "scripts")))
_CELL_NAMES = ("<ipython-input-", "<timed ", "<magic-timeit>", "<cell ", "<stdin>")


@lru_cache(maxsize=4096)
def is_user_file(filename: str) -> bool:
    if filename.startswith("<"):
        return filename.startswith(_CELL_NAMES)
    path = PurePath(filename)
    generated = path.suffix == ".pyx" or path.name.startswith("__autograph_generated")
    return not (generated or filename.startswith(_INSTALLED) or {"site-packages", "dist-packages"} & set(path.parts))


def is_user_module(value: object) -> bool:
    return issubclass(type(value), ModuleType) and is_user_file(str(vars(value).get("__file__") or "<built-in>"))


def is_user_class(cls: type) -> bool:
    name = type.__getattribute__(cls, "__module__")  # a metaclass may have a lookup of its own
    return name == "__main__" or is_user_module(sys.modules.get(name))
