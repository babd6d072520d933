"""The walker of live objects."""

from collections import deque, namedtuple

import pytest

from jaxdoctor.runtime import contents, objects

Pair = namedtuple("Pair", "left right")


def _walk(budget=100, **options):
    return objects.Walk(lambda value: objects.data(value, 10), budget, **options)


def _paths(nodes):
    return ["".join(step.spelled() for step in node.path()) for node in nodes]


def test_breadth_first_enters_a_shared_object_once():
    shared = [7]
    nodes = _walk().breadth_first(objects.hidden({"a": Pair(shared, 1), "b": shared}))
    assert _paths(nodes) == ["", "['a']", "['b']", "['a'].left", "['a'].right", "['b'][0]"]


def test_depth_first_enters_a_shared_object_everywhere_but_inside_itself():
    shared = []
    shared.append(shared)
    assert _paths(_walk().depth_first((shared, shared))) == ["", "[0]", "[0][0]", "[1]", "[1][0]"]


@pytest.mark.parametrize(("budget", "is_cut_short"), [(3, True), (4, False)])
def test_both_orders_stop_at_the_budget(budget, is_cut_short):
    value, wide, deep = [[[[]]]], _walk(budget), _walk(budget)
    assert len(list(wide.breadth_first(objects.hidden(value)))) == len(list(deep.depth_first(value))) == budget
    assert wide.is_cut_short == deep.is_cut_short == is_cut_short


def test_both_orders_stop_at_the_depth():
    value = [[[[]]]]
    assert _paths(_walk(depth=1).breadth_first(objects.hidden(value))) == ["", "[0]"]
    assert _paths(_walk(depth=1).depth_first(value)) == ["", "[0]"]


@pytest.mark.parametrize("make", [list, tuple, deque, lambda numbers: {number: number for number in numbers}])
@pytest.mark.parametrize(("size", "seen"), [(1, [0]), (3, [0, 1, 2]), (9, [0, 1, 8, 7])])
def test_a_long_container_shows_both_ends(make, size, seen):
    members = objects.items(make(range(size)), 2, 2, (*objects.CONTAINERS, deque))
    assert [(key, value) for _, key, value in members] == list(zip(seen, seen, strict=True))


@pytest.mark.parametrize(("base", "given"), [(list, [[5]]), (tuple, [[5]]), (dict, {"a": [5]}), (object, None)])
def test_none_of_the_users_methods_run(base, given):
    ran = []
    spied = ("__iter__", "__len__", "__getitem__", "__reversed__", "__getattribute__", "__eq__", "__bool__", "items")
    cls = type("Spy", (base,), {name: lambda *_, name=name: ran.append(name) for name in spied})
    value = cls(given) if given else cls()
    if not given:
        value.held = [5]
    assert 5 in [node.value for node in _walk().depth_first(value) if node.depth == 2]
    assert contents.Inventory(value, 10).scalars == [5]
    assert ran == []


def test_an_underscore_hides_an_attribute_only_where_a_library_may_own_it():
    own = type("Own", (), {"__module__": "__main__"})
    derived = type("Derived", (deque,), {"__module__": "__main__"})
    assert not objects.is_library_private(own(), "_rate")
    assert objects.is_library_private(derived(), "_rate")
