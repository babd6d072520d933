"""What the user's names suggest. This may order or choose among a finding's patches, and nothing else.

A name is no evidence: a rule must give the same finding, with the same severity and place, however the code is named.
"""

from __future__ import annotations

import difflib
import re
from enum import Enum


class Role(Enum):
    """What a value may be for, and the pattern of the names that people give such a value."""

    LOSS = r".*(loss|cost|objective|error|mse|nll|entropy).*"
    RUNNING_LOSS = r"(.*_)?(loss|mse|nll)(_.*)?"
    JACOBIAN = r".*(jac|hess).*|(?-i:J|H)"
    PARAMETERS = r".*(param|weight|theta|model).*|(.*_)?(bias|kernel|net|variables|config|w\d?)"
    BATCH = r".*batch.*|xs|ys|(.*_)?(keys|inputs|samples|examples|images|labels|targets)"
    TRACE_COUNTER = r".*(trac(e|ing)|compil).*"
    KEY = r"(.*_)?(key|rng)"
    CARRY = r"(.*_)?(carry|state|hidden|acc|accum|total|val|h)|(.*_)?(prev|previous|last)(_.*)?"
    LOOP_ITEM = r"_|[ijt]|idx|index|step|item|elem(ent)?|inp(uts?)?|batch|.*_t"


def suggests(role: Role, *names: str) -> bool:
    """Whether any of the names is a usual one for the role."""
    return any(re.fullmatch(role.value, name, re.IGNORECASE) for name in names)


def is_plural(name: str, singular: str) -> bool:
    return name in (f"{singular}s", f"{singular}es")


def is_derived(name: str, base: str) -> bool:
    """Whether `base` is one of the name's words, as `speed` is in `new_speed`."""
    return bool(base) and f"_{base}_" in f"_{name}_"


def is_misspelling(name: str, other: str) -> bool:
    first, second = name.lower(), other.lower()
    return difflib.SequenceMatcher(None, first, second).ratio() >= 0.8 or first in second or second in first
