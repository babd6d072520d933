"""Ranks the `in_axes` that would fit a call's arguments. Sizes rarely settle it, so names have a say."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from jaxdoctor.evidence.trees import Tree
from jaxdoctor.rules.vmap_axes import _axes
from jaxdoctor.rules.vmap_axes._axes import UNMAPPED

# Words by which people call what all examples share, and what holds the examples.
_SHARED = re.compile(r"(.*_)?(params?|parameters|weights?|bias|kernel|model|net|theta|variables|config|w\d?)", re.I)
_BATCHED = re.compile(r".*batch.*|xs|ys|(.*_)?(keys|inputs|samples|examples|images|labels|targets)", re.I)
_MOST_ALIGNMENTS = 30
_MOST_EXTRA_COST = 1.6  # about one more argument changed


@dataclass(frozen=True)
class Given:
    """A positional argument."""

    tree: Tree
    parameter: str
    text: str  # as the call spells it

    @property
    def sharedness(self) -> float:
        """Above zero where all examples likely share it, and below where it likely holds them."""
        words = (self.parameter, self.text)
        if any(map(_BATCHED.fullmatch, words)) or self.text in (f"{self.parameter}s", f"{self.parameter}es"):
            return -1.0
        if any(map(_SHARED.fullmatch, words)):
            return 1.0
        return 0.3 if self.text == self.parameter else 0.0  # one example is seldom called what the batch is


@dataclass(frozen=True)
class Fit:
    cost: float
    size: int
    axes: tuple[Tree, ...]


def fits(in_axes: Tree, given: Sequence[Given]) -> list[Fit]:
    """Likeliest first."""
    is_explicit = bool(in_axes.children or in_axes.axis)
    found: dict[str, Fit] = {}
    for penalty, entries in itertools.islice(_alignments(in_axes, given), _MOST_ALIGNMENTS):
        for size in _sizes(entries, given):
            choices = [
                sorted(_choices(e, g, size, is_explicit), key=_cost)[:2] for e, g in zip(entries, given, strict=True)
            ]
            for picked in _best_and_neighbours(choices):
                axes = tuple(entry for _, entry in picked)
                fit = Fit(penalty + sum(map(_cost, picked)) - _likeness(axes, given), size, axes)
                is_mapped = any(leaf.size for a, g in zip(axes, given, strict=True) for leaf in _axes.assign(a, g.tree))
                if is_mapped and fit.cost < getattr(found.get(repr(axes)), "cost", float("inf")):
                    found[repr(axes)] = fit
    ranked = sorted(found.values(), key=lambda fit: (round(fit.cost, 3), -fit.size))
    return [fit for fit in ranked if fit.cost <= ranked[0].cost + _MOST_EXTRA_COST]


def _cost(choice: tuple[float, Tree]) -> float:
    return choice[0]


def _likeness(axes: Sequence[Tree], given: Sequence[Given]) -> float:
    """A shared array that has the shape of one example, as a centre among points, is likely meant to be shared."""
    shapes = [(entry.axis, each.tree.type.shape) for entry, each in zip(axes, given, strict=True) if each.tree.type]
    examples = {shape[1:] for axis, shape in shapes if axis == 0}
    return 0.3 * any(axis is None and shape and shape in examples for axis, shape in shapes)


def _best_and_neighbours(choices: Sequence[Sequence[tuple[float, Tree]]]) -> Iterator[list[tuple[float, Tree]]]:
    best = [each[0] for each in choices]
    yield best
    yield from ([*best[:index], each[1], *best[index + 1 :]] for index, each in enumerate(choices) if len(each) > 1)


def _alignments(in_axes: Tree, given: Sequence[Given]) -> Iterator[tuple[float, Sequence[Tree | None]]]:
    """The ways to deal the written entries out to the arguments, with None for an argument that gets none."""
    entries, count = list(in_axes.children.values()), len(given)
    if _axes.is_single(in_axes):
        yield 0, [in_axes] * count
    elif in_axes.kind not in ("tuple", "list") or (count == 1 and len(given[0].tree.children) == len(entries) > 1):
        yield 0, [in_axes, *[None] * (count - 1)]
    elif len(entries) >= count:
        for rank, kept in enumerate(itertools.combinations(entries, count)):
            yield 0.01 * rank, kept
    else:
        for rank, places in enumerate(itertools.combinations(range(count), len(entries))):
            dealt = dict(zip(places, entries, strict=True))
            yield 0.01 * rank, [dealt.get(index) for index in range(count)]


def _sizes(entries: Sequence[Tree | None], given: Sequence[Given]) -> set[int]:
    """What the number of examples may be."""
    sizes: list[set[int | None]] = [set(), set()]
    for entry, each in zip(entries, given, strict=True):
        axes = entry if entry and _axes.is_prefix(entry, each.tree) else _axes.along(0)
        leaves = list(_axes.assign(axes, each.tree))
        is_consistent = len({leaf.size for leaf in leaves if leaf.size}) == 1
        sizes[0] |= {leaf.size for leaf in leaves if is_consistent or each.sharedness <= 0}
        sizes[1] |= {leaf.shape[0] for leaf in leaves if leaf.shape}
    return set(filter(None, sizes[0])) or set(filter(None, sizes[1]))


def _choices(entry: Tree | None, given: Given, size: int, is_explicit: bool) -> Iterator[tuple[float, Tree]]:
    """Each way to give an argument `size` examples or none, and how far it departs from what was written."""
    tree, shared = given.tree, given.sharedness
    shapes = [leaf.type.shape if leaf.type else () for _, leaf in tree.leaves()]
    was_mapped = entry is not None and entry != UNMAPPED
    whole = [a for a in range(min(map(len, shapes), default=0)) if all(shape[a] == size for shape in shapes)]
    can_map = len({shape[:1] for shape in shapes}) == 1 and all(shapes)
    if entry is not None and entry.kind not in ("int", "None") and _axes.is_single(entry):
        yield 0, entry
        return
    if entry is not None and _axes.is_prefix(entry, tree):
        leaves = [leaf for leaf in _axes.assign(entry, tree) if leaf.axis is not None]
        if all(leaf.size == size for leaf in leaves):
            yield max(shared, 0) if leaves else max(-shared, 0) + 0.5 * (0 in whole and shared <= 0), entry
    if was_mapped:
        yield (1 + is_explicit - shared) if can_map or whole else 0.2, UNMAPPED
    elif entry is None:
        yield 0.6 * (0 in whole) - shared / 2, UNMAPPED
    for axis in whole:
        if entry is None or entry.axis != axis:
            moved = (0.8 if is_explicit else 1.5) if was_mapped else 1.5 if entry else 1.0 * (axis > 0)
            yield moved + shared + 0.01 * axis, _axes.along(axis)
    if tree.children and entry is not None and was_mapped and (not whole or entry.children):
        yield 0.1 + 2 * max(shared, 0) + _doubt(entry, shapes, size), _per_leaf(entry, tree, size)


def _doubt(entry: Tree, shapes: Sequence[tuple[int, ...]], size: int) -> float:
    """Mapping part of a pytree is likely where the author wrote it so, or where the rest has no axis to map."""
    return 0 if entry.children or all(shape[:1] in ((), (size,)) for shape in shapes) else 0.5


def _per_leaf(entry: Tree, tree: Tree, size: int) -> Tree:
    def choose(written: Tree | None, leaf: Tree) -> Tree:
        axis = 0 if written is None else written.axis
        return _axes.along(axis) if _axes.Leaf((), leaf, axis).size == size else UNMAPPED

    return _axes.rebuilt(entry, tree, choose)
