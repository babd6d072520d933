"""Reads the frames of a call into `jax.random`: what is drawn, and whether a library draws on the user's behalf."""

from __future__ import annotations

import math
from types import FrameType
from typing import Any

from jaxdoctor.families.key_reuse.facts import Sampling
from jaxdoctor.runtime import frames, values

# These derive streams from a key that they keep, and are given the same one again on purpose.
_KEEP_THEIR_KEYS = ("flax", "haiku", "keras", "numpyro", "diffrax")


def sampling(sampler: str, function: FrameType) -> Sampling:
    """`function` is the frame of the sampler."""
    given = function.f_locals
    shape = given.get("shape") or ()
    size = math.prod(shape) if type(shape) in (tuple, list) and all(type(n) is int for n in shape) else None
    population = given.get({"permutation": "x", "choice": "a", "randint": "maxval"}.get(sampler, ""))
    if array := values.array_type(population):
        axis = given.get("axis", 0)
        population = array.shape[axis] if type(axis) is int and -len(array.shape) <= axis < len(array.shape) else None
    return Sampling(sampler, size, population if type(population) is int else None)


def handed_over(function: FrameType, key: Any) -> FrameType | None:
    """The user's frame that passed this very key to a library, as to the `step` of a BlackJAX kernel."""
    entry = function
    for frame in frames.outward(function.f_back):
        if frames.is_user(frame.f_code):
            library = frames.library_of(entry.f_code.co_filename)
            return frame if library != "jax" and any(value is key for value in entry.f_locals.values()) else None
        if frame.f_code.co_filename == function.f_code.co_filename:
            return None  # one sampler is built on another
        if frames.library_of(frame.f_code.co_filename) in _KEEP_THEIR_KEYS:
            return None
        entry = frame
    return None
