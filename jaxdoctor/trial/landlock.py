"""Linux's Landlock, through ctypes: the kernel refuses what native code does behind an audit hook's back."""

from __future__ import annotations

import ctypes
import os
import struct
import sys

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # the same on every architecture
_ASK_VERSION = _PATH_BENEATH = 1
_NO_NEW_PRIVILEGES = 38
_WRITE_FILE = 1 << 1
_REMOVE_AND_MAKE = sum(1 << bit for bit in range(4, 13))
_REFER, _TRUNCATE = 1 << 13, 1 << 14
_BIND_AND_CONNECT_TCP = _SIGNALS_AND_ABSTRACT_SOCKETS = 0b11


def version() -> int:
    """0 where there is no Landlock."""
    return max(_call(_CREATE_RULESET, None, 0, _ASK_VERSION), 0) if sys.platform == "linux" else 0


def restrict(scratch: str) -> None:
    """From now on this thread and all that it starts write only under `scratch`, and make no TCP connection."""
    abi = version()
    on_file = _WRITE_FILE | (_TRUNCATE if abi >= 3 else 0)
    writes = on_file | _REMOVE_AND_MAKE | (_REFER if abi >= 2 else 0)
    network = _BIND_AND_CONNECT_TCP if abi >= 4 else 0
    handled = struct.pack("QQQ", writes, network, _SIGNALS_AND_ABSTRACT_SOCKETS if abi >= 6 else 0)
    ruleset = _checked(_call(_CREATE_RULESET, handled, len(handled), 0))
    for path, rights in ((scratch, writes), (os.devnull, on_file)):
        opened = os.open(path, os.O_PATH)
        _checked(_call(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, opened), 0))
        os.close(opened)
    set_process_option(_NO_NEW_PRIVILEGES, 1)
    _checked(_call(_RESTRICT_SELF, ruleset, 0))
    os.close(ruleset)


def set_process_option(option: int, value: int) -> None:
    _checked(ctypes.CDLL(None, use_errno=True).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))))


def _call(*arguments: int | bytes | None) -> int:
    words = (ctypes.c_long(given) if isinstance(given, int) else given for given in arguments)
    return int(ctypes.CDLL(None, use_errno=True).syscall(*words))


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), f"the child could not be confined: {os.strerror(ctypes.get_errno())}")
    return result
