"""Seeded properties of the rewrites, whatever the layout of the text.

A rewrite gives valid Python, and the same program as it gives for the plain layout. It keeps every comment, the line
ends and the kind of indentation, and leaves all text outside its edits as it was.
"""

import ast
import itertools
import random
import re

import pytest

from jaxdoctor.families.tracer_leak.edits import (
    caches,
    callbacks,
    keras_state,
    linen_lifting,
    nnx_transforms,
    numpyro_state,
)
from jaxdoctor.rewrite import basic, calls, keras_variables, options
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.rewrite.threading import pass_in, thread_state, uses
from jaxdoctor.source import edits, syntax, transformations
from jaxdoctor.source.program import program_of
from tests.rewrite import programs

SEEDS = range(6)
DELETIONS = ("remove", "remove_keyword")  # a comment inside what they delete goes with it
COMMENT = re.compile(r"# nöte \d+ ")
PLAIN = """\
import functools, jax, keras, numpyro
import flax.linen as nn
from flax import nnx

table, history, rate = {}, [], 0.5
head = nnx.Dropout(rate)

def scale(x, factor, unit="µm²"):
    label = "größe → " + unit + str(max(x, factor))
    size = min(x, factor, key=abs)
    return size

@functools.cache
def ramp(n):
    caption = '''from zero
  to one'''
    return jax.numpy.arange(n) / n

def lookup(n):
    if n not in table:
        table[n] = jax.numpy.ones(n)
    return table[n]

@jax.jit
def simulate(x, steps):
    history.append(x * rate)
    site = numpyro.primitives.mutable("é", {})
    site["a"]["b"] = x
    return jax.lax.scan(lambda c, y: (c, head(y)), 0, x)

fast = jax.jit(scale, static_argnames="unit")

class Meter(keras.Layer):
    def __init__(self):
        self.seen = 0
        self.edges = jax.numpy.array([e for e in "ää"])

    def call(self, x):
        self.seen += x.sum()
        return jax.lax.cond(x, lambda: keras.random.normal(self.edges), lambda: x)

class Cell(nn.Module):
    def __call__(self, y):
        def advance(i, y):
            return self.dense(y)
        return jax.lax.fori_loop(0, 3, advance, y)
"""


def find(document, start):
    """The outermost node whose code starts like this."""
    return next(node for node in document.nodes if ast.unparse(node).startswith(start))


def expression(document, code):
    return next(node for node in document.nodes if isinstance(node, ast.expr) and ast.unparse(node) == code)


def function(document, name):
    return next(node for node in document.nodes if getattr(node, "name", None) == name)


def store(document, code):
    found = (node for node in document.nodes if isinstance(getattr(node, "ctx", None), ast.Store))
    return [node for node in found if ast.unparse(node) == code][-1]


def with_import(node):
    imports = Imports(node)
    return [basic.replace(node, f"{imports.spell('numpy.abs')}(x)"), *imports.edits]


def applied(document, name):
    return transformations.applied_to(function(document, name))[0]


MOVES = {
    "wrap": lambda d: basic.wrap(expression(d, "max(x, factor)"), "float(", ")"),
    "insert_before": lambda d: [basic.insert_before(function(d, "ramp").body[1], "if n < 1:\n    n = 1")],
    "insert_after": lambda d: [basic.insert_after(find(d, "size = "), "if size:\n    size += 1")],
    "remove": lambda d: [basic.remove(find(d, "size = "))],
    "remove_only_statement": lambda d: [basic.remove(find(d, "table[n] = "))],
    "insert_argument": lambda d: [calls.change_arguments(expression(d, "max(x, factor)"), insert={0: "1", 2: "2"})],
    "set_keyword": lambda d: [calls.change_arguments(find(d, "min("), keywords={"key": "len", "default": "0"})],
    "remove_keyword": lambda d: [calls.change_arguments(find(d, "min("), keywords={"key": None})],
    "add_parameter": lambda d: [calls.add_parameters(function(d, "scale"), ["key"])],
    "add_lambda_parameter": lambda d: [calls.add_parameters(find(d, "lambda c"), ["key"], 0)],
    "import": lambda d: with_import(expression(d, "factor")),
    "set_options": lambda d: options.set_options(applied(d, "simulate"), {"donate_argnums": "0"}),
    "mark_static": lambda d: options.mark_static(applied(d, "scale"), ["factor"]),
    "evaluate_function": lambda d: caches.evaluate_at_once(function(d, "ramp")).edits,
    "evaluate_store": lambda d: caches.evaluate_at_once(store(d, "table[n]")).edits,
    "drop_decorator": lambda d: caches.drop_decorator(function(d, "ramp").decorator_list[0]).edits,
    "drop_store": lambda d: caches.drop_store(store(d, "table[n]")).edits,
    "callback": lambda d: callbacks.store_by_callback([expression(d, "history.append(x * rate)")]).edits,
    "pass_in": lambda d: pass_in([expression(d, "x * rate").right]),
    "assign_to_weights": lambda d: keras_variables.assign_to_weights([store(d, "self.seen")]).edits,
    "draw_beforehand": lambda d: keras_state.draw_beforehand(find(d, "keras.random.normal(")).edits,
    "pass_modules": lambda d: nnx_transforms.pass_modules([(find(d, "lambda c"), "head")]).edits,
    "initialize": lambda d: linen_lifting.call_while_initializing(*uses.uses(function(d, "advance"))).edits,
    "lift": lambda d: linen_lifting.lift(*uses.uses(function(d, "advance"))).edits,
    "seed_inside": lambda d: numpyro_state.seed_inside(function(d, "simulate")).edits,
    "copy_inner_dicts": lambda d: numpyro_state.copy_inner_dicts([store(d, "site['a']['b']")]).edits,
    "arrays_as_tuples": lambda d: numpyro_state.arrays_as_tuples([store(d, "self.edges")]).edits,
}


def disguised(text, seed):
    """The same program with comments, broken argument lists, other indentation and other line ends."""
    chance, numbers = random.Random(seed), itertools.count()
    unit = ("    ", "\t", "  ", "\t")[seed % 4]
    lines = []
    for line in text.split("\n"):
        depth, code = (len(line) - len(line.lstrip(" "))) // 4, line.lstrip(" ")
        if not code or "'''" in code:
            lines.append(unit * depth + code if depth else line)
            continue
        if chance.random() < 0.2:
            lines.append(f"{unit * depth}# nöte {next(numbers)} (x, y):")
        breaks = [m.end() for m in re.finditer(", ", code) if code.count("(", 0, m.end()) > code.count(")", 0, m.end())]
        if breaks and chance.random() < 0.5:
            at = chance.choice(breaks)
            code = f"{code[:at]} # nöte {next(numbers)} (x, y):\n{unit * (depth + 2)}{code[at:]}"
        lines.append(unit * depth + code + (f"  # nöte {next(numbers)} 🙂" if chance.random() < 0.4 else ""))
    return "\n".join(lines).replace("\n", "\r\n" if seed % 3 == 1 else "\n")


def rewritten(text, move):
    changes = basic.patch("", move(programs.program([text]).cells[0])).edits
    result = edits.apply(text, changes)
    compile(result, "<patched>", "exec")
    return result, changes


def assert_keeps_the_rest(text, result, changes):
    document = programs.program([text]).cells[0]
    kept, position = [], 0
    for edit in changes:
        kept.append(document.text[position : document.offset(edit.span.start)] + edit.new)
        position = document.offset(edit.span.end)
    assert result.replace("\r\n", "\n") == "".join(kept) + document.text[position:]
    assert result.count("\n") == result.count("\r\n") or "\r" not in text + result
    if "\t" in text:
        statements = (node for node in programs.program([result]).cells[0].nodes if isinstance(node, ast.stmt))
        assert not any(" " in syntax.indentation(node) for node in statements)


def assert_blind_to_layout(plain, move, seeds, keeps_comments=True):
    expected = ast.dump(ast.parse(rewritten(plain, move)[0]))
    assert expected != ast.dump(ast.parse(plain))
    for seed in seeds:
        text = disguised(plain, seed)
        result, changes = rewritten(text, move)
        assert ast.dump(ast.parse(result)) == expected, result
        assert_keeps_the_rest(text, result, changes)
        if keeps_comments:
            assert sorted(COMMENT.findall(result)) == sorted(COMMENT.findall(text)), result


@pytest.mark.parametrize("name", MOVES)
def test_move(name):
    assert_blind_to_layout(PLAIN, MOVES[name], SEEDS, keeps_comments=name not in DELETIONS)


@pytest.mark.parametrize("form", programs.FORMS)
def test_threading(form):
    def move(document):
        return thread_state(programs.writes(program_of(document))).draft.edits()

    chance = random.Random(form)
    possible = [state for state in programs.STATES if "log" not in state or form not in programs.UNBOUNDED]
    assert_blind_to_layout("".join(programs.cells(chance.choice(possible), form)), move, chance.sample(range(99), 3))
