"""The frames of `lax` branches and loops. Older versions keep a pytree's structure and leaves in two variables."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from jaxdoctor.compat.private import Private, frame

Scope = Mapping[str, Any]
Flat = tuple[Any, Any]  # a pytree's structure and its leaves
_LOOPS, _BRANCHES = "jax._src.lax.control_flow.loops:", "jax._src.lax.control_flow.conditionals:"

SCAN = frame(
    _LOOPS + "scan", body="f", jaxpr="jaxpr", constants="consts", sequences="xs_flat", elements="x_avals", start="init"
)
WHILE_LOOP = frame(
    _LOOPS + "while_loop",
    body="body_fun",
    jaxpr="body_jaxpr",
    constants="body_consts",
    test="cond_fun",
    test_jaxpr="cond_jaxpr",
    test_constants="cond_consts",
)
FORI_LOOP = frame(_LOOPS + "fori_loop", body="body_fun", start="init_val")
TRACE_SCAN_BODY = frame(_LOOPS + "scan._create_jaxpr", jaxpr="jaxpr", returned="out_avals out_tree")
CHECK_CARRY = frame(_LOOPS + "_check_carry_type", start="in_carry", end="out_carry")
CHECK_BRANCHES = frame(_BRANCHES + "_check_branch_outputs")
ENTRY_POINTS: dict[str, tuple[Private, ...]] = {
    "scan": (SCAN, frame(_LOOPS + "scan3", since="0.10.2")),
    "map": (frame(_LOOPS + "map"),),
    "while_loop": (WHILE_LOOP,),
    "fori_loop": (FORI_LOOP,),
    "cond": (frame(_BRANCHES + "cond", since="0.9.2"), frame(_BRANCHES + "_cond", until="0.8.1")),
    "switch": (frame(_BRANCHES + "switch"),),
}


def branches(scope: Scope) -> tuple[list[Any], list[Flat]]:
    """The jaxpr of each branch, and the types that each returns."""
    jaxprs = list(scope.get("jaxprs") or (scope["true_jaxpr"], scope["false_jaxpr"]))
    if "out_avals" in scope:
        returned = scope.get("out_avalss") or (scope["out_avals"], scope["false_out_avals"])
        return jaxprs, [(types.tree, types) for types in returned]
    return jaxprs, [(tree, jaxpr.out_avals) for tree, jaxpr in zip(scope["out_trees"], jaxprs, strict=True)]


def branch_inputs(scope: Scope) -> tuple[list[Any], tuple[Any, ...]]:
    """The constants that the branches close over, and their operands."""
    return list(scope.get("consts", ())), tuple(scope["operands"])


def carries(check: Scope) -> tuple[Flat, Flat]:
    """The types of a loop's initial and returned carry, from the frame of `CHECK_CARRY`."""
    if "out_carry_tree" in check:
        return (check["in_carry_tree"], check["in_avals"]), (check["out_carry_tree"], check["out_avals"])
    return (check["in_carry"].tree, check["in_carry"]), (check["out_carry"].tree, check["out_carry"])


def initial_leaves(loop: Scope) -> list[Any]:
    """The leaves of the initial carry, perhaps followed by others."""
    spellings = ("init_flat", "init_val_flat", "in_flat", "init_vals")
    return next((list(loop[name]) for name in spellings if name in loop), [])


def scan_start(scan: Scope) -> Flat:
    """The types of the initial carry, on a version that lets go of its values."""
    return scan["init_avals"].tree, scan["init_avals"]


def scan_result(scan: Scope) -> Flat:
    return scan["out_tree"] if "out_tree" in scan else scan["out_avals"].tree, scan["jaxpr"].out_avals


def scan_element(scan: Scope) -> Flat:
    """The types of one step's slice of `xs`."""
    return scan["xs_tree"] if "xs_tree" in scan else scan["x_avals"].tree, scan["x_avals"]
