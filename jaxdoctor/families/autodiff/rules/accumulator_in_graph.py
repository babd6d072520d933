"""TensorFlow's `ForwardAccumulator` meets a TensorArray inside `tf.function`.

In a graph, a Keras RNN and `tf.scan` keep their steps in TensorArrays, which the accumulator cannot differentiate one
operation at a time. Wrap the call in a `tf.function` of its own, and it is differentiated as a whole. The error names
int64, but a cast to it only makes the JVP None.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.autodiff.facts import AccumulatedTensorArray
from jaxdoctor.report import Patch
from jaxdoctor.rewrite.basic import Decline, patch, wrap
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.source import dataflow, names, syntax
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault

_EXAMPLE = """
import tensorflow as tf

def products(x):
    return tf.scan(lambda total, each: total * each, x)

@tf.function
def push(x):
    with tf.autodiff.ForwardAccumulator(x, tf.ones_like(x)) as accumulator:
        y = CALL
    return accumulator.jvp(y)

push(tf.ones(3))
"""
WRONG = _EXAMPLE.replace("CALL", "products(x)")
RIGHT = _EXAMPLE.replace("CALL", "tf.function(products)(x)")


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for fact in evidence.of(AccumulatedTensorArray):
        for node in filter(None, map(program.node, fact.stack)):
            block = next((above for above in syntax.ancestors(node) if _accumulates(above)), None)
            if block is None:
                continue
            statement = syntax.statement(node)
            keeper = f"`{fact.layer}`" if fact.layer else "a loop"
            yield Fault(
                "`ForwardAccumulator` cannot differentiate a TensorArray inside `tf.function`",
                statement,
                f"{keeper} keeps its steps in a TensorArray here",
                [(block, "forward mode starts here")],
                notes=["The error names int64, but no input has the wrong dtype: a cast would make the JVP None."],
                advice="wrap the call in a `tf.function` of its own, unroll the loop, or use two `GradientTape`s",
                explains_error=True,
                patches=[partial(_own_function, statement)],
            )
            return


def _accumulates(node: ast.AST) -> bool:
    entered = (names.resolve(item.context_expr) for item in node.items) if isinstance(node, ast.With) else ()
    return any(dataflow.called(manager) == "ForwardAccumulator" for manager in entered)


def _own_function(statement: ast.stmt) -> Patch:
    value = getattr(statement, "value", None)
    if value is None:
        raise Decline("the statement computes no value")
    imports = Imports(statement)
    function = imports.spell("tensorflow.function")
    # Only a function's arguments are differentiated as a whole, so the tensors cannot be left as captures.
    read = (node for node in ast.walk(value) if isinstance(node, ast.Name) and not syntax.call_of(node))
    local = (use.id for use in read if names.scope_of(use.id, use) is syntax.function(statement))
    passed = ", ".join(dict.fromkeys(local))
    if isinstance(value, ast.Call) and not names.qualified(value.func):
        edits = wrap(value.func, f"{function}(", ")")
    else:
        edits = wrap(value, f"{function}(lambda {passed}: ", f")({passed})")
    return patch("wrap the call in a `tf.function` of its own", edits, imports.edits, oracle="uncompiled")
