"""Facts about code that treats JAX's arrays as if they could be changed, or as if they could not be taken away."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from jaxdoctor.evidence.core import ArrayType, Site, Stack

Owner = Literal["mutable", "namedtuple", "frozen", "immutable"]


@dataclass(frozen=True)
class ItemAssignment:
    stack: Stack
    type: ArrayType | None
    depth: int  # how many of the target's last subscripts index the array; the rest lead to it
    owner: Owner  # what holds the array, where the target reaches it by an attribute or an item
    mask_rank: int  # of the index, where that is a boolean array; otherwise 0
    traced: bool
    direct: bool  # the user's own statement made it, and not a function such as `random.shuffle`
    arrays: tuple[str, ...] = ()  # all JAX arrays whose items that function or cell assigns to, and which it can rebind


@dataclass(frozen=True)
class ReadOnlyView:
    """NumPy refused to write to an array whose memory is a JAX array's."""

    stack: Stack


@dataclass(frozen=True)
class DroppedUpdate:
    """An `.at[]` expression that may be a statement of its own has run."""

    site: Site


@dataclass(frozen=True)
class DeletedBuffer:
    stack: Stack
    holders: tuple[tuple[Site, str], ...]  # innermost first: a frame, and the expression on its line that holds it
    twice: bool  # one call was given the buffer that it donates a second time
