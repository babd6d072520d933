"""The same fault, spelled differently: the finding follows its line, and the patch still mends it.

A seeded sample runs by default. `RESPELL=40` takes that many cases for each way, and `RESPELL=all` every one.
"""

import itertools
import os
import random
import re

import pytest

from tests.support import cases
from tests.support.notebook import run_cells
from tests.support.respell import WAYS, respell
from tests.test_cases import assert_located, assert_mended

SAMPLE = os.environ.get("RESPELL", "5")


def respellings():
    texts = {path: path.read_text(encoding="utf-8") for path in cases.paths()}
    faulty = [path for path, text in texts.items() if "# <- " in text and "miss" not in cases.parse(text).header]
    for way in WAYS:
        # Each case has its own seed and its own rank, so that adding a case hardly changes the sample.
        ranked = sorted(faulty, key=lambda path, way=way: random.Random(f"{way} {path.stem}").random())
        spelled = ((path, respell(texts[path], way, path.stem)) for path in ranked)
        chosen = (pytest.param(text, id=f"{way}-{path.parent.name}/{path.stem}") for path, text in spelled if text)
        yield from itertools.islice(chosen, None if SAMPLE == "all" else int(SAMPLE))


@pytest.mark.parametrize("text", list(respellings()))
def test_respelled(text):
    case = cases.parse(text)
    cases.skip_unless_installed(case.header.get("needs", ()))
    outcome = run_cells(case.cells, case.header.get("flow", "magic"))
    assert outcome.result in re.split(r"\s*\|\s*", case.header["today"]), f"the meaning changed: {outcome.error!r}"
    assert_located(case, outcome)
    if case.header.get("patch", True):
        assert_mended(case, outcome)
