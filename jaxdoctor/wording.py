"""The grammar that messages share."""

from __future__ import annotations

from collections.abc import Iterable


def listed(items: Iterable[str]) -> str:
    """As in "a, b and c"."""
    *first, last = list(items) or [""]
    return f"{', '.join(first)} and {last}" if first else last


def quoted(names: Iterable[object]) -> str:
    """A list of the user's names, each marked as code."""
    return listed(f"`{name}`" for name in names)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}{'es' if noun.endswith('ch') else 's'}"


def with_article(noun: object) -> str:
    """A "u" counts as a consonant, as in "a uint8"."""
    return f"{'an' if str(noun).lstrip('`').lower().startswith(tuple('aeio')) else 'a'} {noun}"
