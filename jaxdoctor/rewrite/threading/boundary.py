"""Threads state through one transformation, or through one stack of wrappers such as `jit(grad(f))`."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from jaxdoctor.report import Edit
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.rewrite.threading import entries, inside, outside, prepare, shapes, signatures, spelling, uses, wrappers
from jaxdoctor.rewrite.threading.inside import Held
from jaxdoctor.rewrite.threading.state import State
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
class Passage:
    """How one piece of state crosses the transformation."""

    state: State  # as the traced function spells it
    is_passed: bool
    path: shapes.Path | None  # where it comes back; None if it does not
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
    """`parts` are the use of a wrapped function, or those of all the functions of a loop or a conditional."""
    use = parts[0]
    passages = [_passage(_writer(parts, state), state, locally) for state in states]
    held = {part: _hold(part.function, passages, locally) for part in parts}
    sites = _sites(use)
    if not sites:
        raise Decline("no call was found")
    paths = list(dict.fromkeys(passage.path for passage in passages if passage.path is not None))
    for site, call in sites if paths else ():
        outer = [wrappers.outer_path(path, site.layers) for path in paths]
        if edits := prepare.unpacked_call(call, outer, _result_names(site, outer)):
            return BoundaryEdits(edits)
    # A while loop's test takes the carry, and returns none of it.
    returning = parts[1:] if use.control and use.control.kind == "while_loop" else parts
    void = [path for path in paths if _is_void(path, returning, sites)]
    results = {part: _by_path(passages, held[part]) for part in returning if paths}
    for part, result in results.items():
        if returned := inside.unready_return(part.function, result, void):
            leaves = _RESULT_NAMES["scan"] if use.control else ("value", "aux")
            return BoundaryEdits(prepare.unpacked_result(returned, paths, leaves if paths != [()] else ()))
    step = BoundaryEdits([], is_guess=any(passage.is_guess for passage in passages))
    for part in parts:
        step.edits += _take_state(part, passages, held[part])
        step.edits += inside.return_state(part.function, results[part], void) if part in results else ()
    for site, call in sites:
        there = [replace(passage, state=spelled_at(passage.state, site, call)) for passage in passages]
        there = there if site.is_traced else [replace(passage, arrival="whole") for passage in there]
        step.edits += _call_with_state(site, call, there, held[parts[-1]], void)
        step.stored += [(call, passage.state) for passage in there]
    stacked = [passage.arrival != "whole" for passage in passages if passage.path is not None]
    step.edits += wrappers.configure(use, sum(passage.is_passed for passage in passages), stacked)
    return step


def spelled_at(state: State, use: Use, call: ast.Call | None) -> State:
    """The state of a use's function, as its caller spells it."""
    if use.control:
        return state
    return replace(
        state, place=spelling.outside(state.place, use.function, call or use.whole, uses.bound_to(use, call))
    )


def _writer(parts: Sequence[Use], state: State) -> Use:
    """The last of the functions that touches the state: a loop's body, or one of the branches."""
    touching = (part for part in reversed(parts) if any(map(state.mentions, uses.below(part.function))))
    return next(touching, parts[-1])


def _passage(use: Use, state: State, locally: bool) -> Passage:
    kind = use.control.kind if use.control else None
    is_argument = use.takes(state.root)
    carry_path = (0,) if kind == "scan" else ()
    if state.is_module:
        return Passage(state, not is_argument, carry_path if kind in CARRY_LOOPS else None)
    is_fresh = not state.is_log and state.is_set_first(use.function)
    if use.control and kind in ("scan", "map") and (state.is_log or (is_fresh and locally)):
        if use.control.option("reverse"):
            raise Decline("the steps run backwards")
        return Passage(state, False, (1,) if kind == "scan" else (), "stacked" if state.is_log else "last")
    if use.control:
        if state.is_log:
            raise Decline("the number of entries is not known until the code runs")
        if is_fresh and not entries.has_first_value(state, use.function):
            raise Decline("the state has no value to start from")
        return Passage(state, True, carry_path)
    is_passed = not (state.is_log or is_fresh or (state.is_copied and is_argument))
    return Passage(state, is_passed, wrappers.inner_path(use), _arrival(use, state, is_passed))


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


def _hold(function: syntax.Function, passages: Sequence[Passage], locally: bool) -> list[Held]:
    held: list[Held] = []
    for passage in passages:
        if passage.state.is_module and not passage.is_passed:
            held.append(Held(passage.state.root, passage.state.place))
            continue
        taken = [each.name for each in held]
        held.append(inside.hold(function, passage.state, is_passed=passage.is_passed, locally=locally, taken=taken))
        if passage.state.is_module and not held[-1].is_local:
            raise Decline("a helper uses the module")
    return held


def _sites(use: Use) -> list[tuple[Use, ast.Call]]:
    """Every call whose arguments and results change."""
    if use.control and isinstance(use.control.node, ast.Call):
        return [(use, use.control.node)]
    return [(each, call) for each in uses.uses(use.function) for call in each.calls()]


def _result_names(site: Use, paths: Sequence[shapes.Path]) -> Sequence[str]:
    kinds = [applied.kind for applied in (site.control, *site.layers) if applied and applied.kind in _RESULT_NAMES]
    if (0, 1) in paths:
        return "value", "aux", "grads"
    return _RESULT_NAMES[kinds[0]] if kinds else ("result", "aux")


def _is_void(path: shapes.Path, parts: Sequence[Use], sites: Sequence[tuple[Use, ast.Call]]) -> bool:
    """Nothing but None is there, and nobody looks at it."""
    is_carry = parts[0].control is not None and parts[0].control.kind in CARRY_LOOPS and path != (1,)
    is_unread = all(outside.is_ignored(call, wrappers.outer_path(path, site.layers)) for site, call in sites)
    return not is_carry and is_unread and all(inside.returns_none(part.function, path) for part in parts)


def _by_path(passages: Sequence[Passage], items: Sequence[_Item]) -> dict[shapes.Path, list[_Item]]:
    grouped: dict[shapes.Path, list[_Item]] = {}
    for passage, item in zip(passages, items, strict=True):
        if passage.path is not None:
            grouped.setdefault(passage.path, []).append(item)
    return grouped


def _take_state(use: Use, passages: Sequence[Passage], held: Sequence[Held]) -> Iterator[Edit]:
    function = use.function
    passed = [each.name for passage, each in zip(passages, held, strict=True) if passage.is_passed]
    entry = [line for each in held for line in each.on_entry]
    if use.control and (index := use.control.row.carry_index) is not None and passed:
        edits, first = inside.unpack_carry(function, index + use.reached.bound, passed)
        entry = first + entry
        yield from edits
    else:
        yield from signatures.add_parameters(function, passed)
    yield from inside.at_entry(function, entry)
    yield from inside.undeclare(
        function, [r.state.place for r, each in zip(passages, held, strict=True) if each.is_local]
    )
    for each in held:
        yield from each.edits


def _call_with_state(
    site: Use, call: ast.Call, passages: Sequence[Passage], held: Sequence[Held], void: Sequence[shapes.Path]
) -> Iterator[Edit]:
    pairs = list(zip(passages, held, strict=True))
    passed: Mapping[str, str] = {each.name: passage.state.value for passage, each in pairs if passage.is_passed}
    yield from outside.declare(call, [passage.state for passage in passages])
    if site.control:
        yield from outside.pass_to_control(site.control, list(passed.values()))
    else:
        yield from signatures.add_arguments(call, site, passed)
    imports, taken = Imports(call), list[str]()
    received = [outside.receive(passage.state, each, passage.arrival, imports, call, taken) for passage, each in pairs]
    if grouped := _by_path(passages, received):
        moved = {wrappers.outer_path(path, site.layers): group for path, group in grouped.items()}
        yield from outside.store(call, moved, void)
    yield from imports.edits
