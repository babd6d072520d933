"""Replaces a method of one object for a while."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def wrapped(owner: object, name: str, wrapper: Callable[..., Any]) -> Iterator[None]:
    """`wrapper` is called with the original method, and then its arguments."""
    own = vars(owner).get(name)
    replacement = functools.partial(wrapper, getattr(owner, name))
    setattr(owner, name, replacement)
    try:
        yield
    finally:
        if vars(owner).get(name) is replacement:  # if the user has replaced it since, theirs stays
            if own is None:
                delattr(owner, name)
            else:
                setattr(owner, name, own)
