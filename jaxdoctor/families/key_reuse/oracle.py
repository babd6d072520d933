"""How a trial tells that a patch has ended the reuse."""

from __future__ import annotations

from jaxdoctor.toolkit.oracle import PatchCheck, Verdict, fresh_draws


def no_key_used_twice(check: PatchCheck) -> Verdict:
    """A reused key shows between any two uses, a `split` included."""
    return fresh_draws(
        check, counts=lambda _: True, can_show=lambda draws: len(draws) > 1, still_shows=lambda uses: len(uses) == 1
    )
