"""Threads state through one transformation, or through one stack of wrappers such as `jit(grad(f))`."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from jaxdoctor.report import Edit
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.rewrite.threading import entries, inside, layouts, outside, prepare, signatures, spelling, uses
from jaxdoctor.rewrite.threading.inside import HeldState
from jaxdoctor.rewrite.threading.state import State
from jaxdoctor.rewrite.threading.tuples import ResultPath
from jaxdoctor.rewrite.threading.uses import Use
from jaxdoctor.source import syntax
from jaxdoctor.transforms import CARRY_LOOPS, MAPS

_Item = TypeVar("_Item")
_RESULT_NAMES = {
    "scan": ("carry", "ys"),
    "value_and_grad": ("value", "grads"),
    "grad": ("grads", "aux"),
    "checkify": ("error", "result"),
}


@dataclass(frozen=True)
class Transfer:
    """How one piece of state crosses the transformation."""

    state: State  # as the traced function spells it
    is_passed: bool
    path: ResultPath | None  # where it comes back; None if it does not
    arrival: outside.Arrival = "whole"

    @property
    def is_guess(self) -> bool:
        return self.arrival == "by_device" or (self.arrival == "stacked" and not self.state.is_log)


@dataclass
class BoundaryEdits:
    edits: list[Edit]
    stored: list[tuple[ast.Call, State]] = field(default_factory=list)  # empty for a step that only prepares
    is_guess: bool = False


def cross(parts: Sequence[Use], states: Sequence[State], *, locally: bool) -> BoundaryEdits:
    """The next edits at one transformation. `parts` has the use of each of its functions."""
    use = parts[0]
    transfers = [_transfer(_writer(parts, state), state, locally) for state in states]
    held = {part: _hold(part.function, transfers, locally) for part in parts}
    sites = _sites(use)
    if not sites:
        raise Decline("no call was found")
    paths = list(dict.fromkeys(transfer.path for transfer in transfers if transfer.path is not None))
    for site, call in sites if paths else ():
        outer = [layouts.outer_path(path, site.layers) for path in paths]
        if edits := prepare.unpacked_call(call, outer, _result_names(site, outer)):
            return BoundaryEdits(edits)
    # A while loop's test takes the carry, and returns none of it.
    returning = parts[1:] if use.control and use.control.kind == "while_loop" else parts
    void = [path for path in paths if _is_void(path, returning, sites)]
    results = {part: _by_path(transfers, held[part]) for part in returning if paths}
    for part, result in results.items():
        if returned := inside.unprepared_return(part.function, result, void):
            leaves = _RESULT_NAMES["scan"] if use.control else ("value", "aux")
            return BoundaryEdits(prepare.unpacked_result(returned, paths, leaves if paths != [()] else ()))
    step = BoundaryEdits([], is_guess=any(transfer.is_guess for transfer in transfers))
    for part in parts:
        step.edits += _take_state(part, transfers, held[part])
        step.edits += inside.return_state(part.function, results[part], void) if part in results else ()
    for site, call in sites:
        there = [replace(transfer, state=spelled_at(transfer.state, site, call)) for transfer in transfers]
        there = there if site.is_traced else [replace(transfer, arrival="whole") for transfer in there]
        step.edits += _call_with_state(site, call, there, held[parts[-1]], void)
        step.stored += [(call, transfer.state) for transfer in there]
    stacked = [transfer.arrival != "whole" for transfer in transfers if transfer.path is not None]
    step.edits += layouts.configure(use, sum(transfer.is_passed for transfer in transfers), stacked)
    return step


def spelled_at(state: State, use: Use, call: ast.Call | None) -> State:
    """The state of a use's function, as its caller spells it."""
    if use.control:
        return state
    place = spelling.outside(state.place, use.function, call or use.whole, uses.bound_to(use, call))
    return replace(state, place=place)


def _writer(parts: Sequence[Use], state: State) -> Use:
    """The last of the functions that touches the state: a loop's body, or one of the branches."""
    touching = (part for part in reversed(parts) if any(map(state.mentions, uses.below(part.function))))
    return next(touching, parts[-1])


def _transfer(use: Use, state: State, locally: bool) -> Transfer:
    kind = use.control.kind if use.control else None
    is_argument = use.takes(state.root)
    carry_path = (0,) if kind == "scan" else ()
    if state.is_module:
        return Transfer(state, not is_argument, carry_path if kind in CARRY_LOOPS else None)
    is_fresh = not state.is_log and state.is_set_first(use.function)
    if use.control and kind in ("scan", "map") and (state.is_log or (is_fresh and locally)):
        if use.control.option("reverse"):
            raise Decline("the steps run backwards")
        return Transfer(state, False, (1,) if kind == "scan" else (), "stacked" if state.is_log else "last")
    if use.control:
        if state.is_log:
            raise Decline("the number of entries is not known until the code runs")
        if is_fresh and not entries.has_first_value(state, use.function):
            raise Decline("the state has no value to start from")
        return Transfer(state, True, carry_path)
    is_passed = not (state.is_log or is_fresh or (state.is_copied and is_argument))
    return Transfer(state, is_passed, layouts.inner_path(use), _arrival(use, state, is_passed))


def _arrival(use: Use, state: State, is_passed: bool) -> outside.Arrival:
    maps = [applied.kind for applied in use.layers if applied.kind in MAPS]
    if not maps:
        return "whole"
    if len(maps) > 1 and (is_passed or state.is_log or set(maps) != {"vmap"}):
        raise Decline("the order of the examples is not plain")
    if maps[0] == "vmap":
        return "stacked" if not is_passed else state.reduction(use.function) or "whole"
    if entries.is_alike_on_devices(state, use.function):
        return "whole"
    if maps[0] == "pmap" and (arrival := state.reduction(use.function) if is_passed else "by_device"):
        return arrival
    raise Decline("the devices may each have another value")


def _hold(function: syntax.Function, transfers: Sequence[Transfer], locally: bool) -> list[HeldState]:
    held: list[HeldState] = []
    for transfer in transfers:
        if transfer.state.is_module and not transfer.is_passed:
            held.append(HeldState(transfer.state.root, transfer.state.place))
            continue
        taken = [earlier.name for earlier in held]
        held.append(inside.hold(function, transfer.state, is_passed=transfer.is_passed, locally=locally, taken=taken))
        if transfer.state.is_module and not held[-1].is_local:
            raise Decline("a helper uses the module")
    return held


def _sites(use: Use) -> list[tuple[Use, ast.Call]]:
    """Every call whose arguments and results change."""
    if use.control and isinstance(use.control.node, ast.Call):
        return [(use, use.control.node)]
    return [(site, call) for site in uses.uses(use.function) for call in site.calls()]


def _result_names(site: Use, paths: Sequence[ResultPath]) -> Sequence[str]:
    kinds = [applied.kind for applied in (site.control, *site.layers) if applied and applied.kind in _RESULT_NAMES]
    if (0, 1) in paths:
        return "value", "aux", "grads"
    return _RESULT_NAMES[kinds[0]] if kinds else ("result", "aux")


def _is_void(path: ResultPath, parts: Sequence[Use], sites: Sequence[tuple[Use, ast.Call]]) -> bool:
    """Whether the result at a path is always None, and no caller reads it."""
    is_carry = parts[0].control is not None and parts[0].control.kind in CARRY_LOOPS and path != (1,)
    is_unread = all(outside.is_ignored(call, layouts.outer_path(path, site.layers)) for site, call in sites)
    return not is_carry and is_unread and all(inside.returns_none(part.function, path) for part in parts)


def _by_path(transfers: Sequence[Transfer], items: Sequence[_Item]) -> dict[ResultPath, list[_Item]]:
    grouped: dict[ResultPath, list[_Item]] = {}
    for transfer, item in zip(transfers, items, strict=True):
        if transfer.path is not None:
            grouped.setdefault(transfer.path, []).append(item)
    return grouped


def _take_state(use: Use, transfers: Sequence[Transfer], held: Sequence[HeldState]) -> Iterator[Edit]:
    function = use.function
    passed = [holder.name for transfer, holder in zip(transfers, held, strict=True) if transfer.is_passed]
    entry = [line for holder in held for line in holder.on_entry]
    if use.control and (index := use.control.row.carry_index) is not None and passed:
        edits, first = inside.unpack_carry(function, index + use.reached.bound, passed)
        entry = first + entry
        yield from edits
    else:
        yield from signatures.add_parameters(function, passed)
    yield from inside.at_entry(function, entry)
    local = [transfer.state.place for transfer, holder in zip(transfers, held, strict=True) if holder.is_local]
    yield from inside.undeclare(function, local)
    for holder in held:
        yield from holder.edits


def _call_with_state(
    site: Use, call: ast.Call, transfers: Sequence[Transfer], held: Sequence[HeldState], void: Sequence[ResultPath]
) -> Iterator[Edit]:
    pairs = list(zip(transfers, held, strict=True))
    passed: Mapping[str, str] = {holder.name: transfer.state.value for transfer, holder in pairs if transfer.is_passed}
    yield from outside.declare(call, [transfer.state for transfer in transfers])
    if site.control:
        yield from outside.pass_to_control(site.control, list(passed.values()))
    else:
        yield from signatures.add_arguments(call, site, passed)
    imports, taken = Imports(call), list[str]()
    received = [
        outside.receive(transfer.state, holder, transfer.arrival, imports, call, taken) for transfer, holder in pairs
    ]
    if grouped := _by_path(transfers, received):
        moved = {layouts.outer_path(path, site.layers): group for path, group in grouped.items()}
        yield from outside.store(call, moved, void)
    yield from imports.edits
