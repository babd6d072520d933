import sys

import pytest

from jaxdoctor.runtime import keras_failed_fit
from tests.support.notebook import notebook

MODELS = """
import keras, numpy as np

class Shaky(keras.Layer):
    def call(self, x, training=False):
        return x + keras.random.normal(x.shape) if training else x

first, second = (keras.Sequential([keras.Input((1,)), keras.layers.Dense(1), Shaky()]) for _ in range(2))
first.compile("sgd", "mse")
second.compile("sgd", "mse")
"""
FIT = "{}.fit(np.ones((2, 1)), np.ones((2, 1)), verbose=0)"


def test_a_second_fit_is_explained_by_the_error_that_emptied_the_same_model(monkeypatch):
    pytest.importorskip("keras")
    with notebook() as book:
        book.run(MODELS)
        own, other = book.run(FIT.format("first")), book.run(FIT.format("second"))

        monkeypatch.setattr(sys, "last_value", other, raising=False)
        assert keras_failed_fit.NOTE not in book.watch(FIT.format("first")).notes

        monkeypatch.setattr(sys, "last_value", own, raising=False)
        report = book.watch(FIT.format("first"))
        assert isinstance(book.error, TypeError)
        assert [finding.rule for finding in report.findings] == ["missing-seed"]
        assert keras_failed_fit.NOTE in report.notes
