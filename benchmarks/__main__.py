"""python -m benchmarks [clean] [load] [latency] [memory] [scaling] [--cases FOLDER] [--every N]"""

from __future__ import annotations

import argparse
from functools import partial
from pathlib import Path

from benchmarks import clean_cells, growth, latency
from tests.support.cases import CASES

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("parts", nargs="*")
parser.add_argument("--cases", type=Path, default=CASES, help="the faulty notebooks to time")
parser.add_argument("--every", type=int, default=8, help="time only every Nth of them")
arguments = parser.parse_args()
parts = {
    "clean": clean_cells.main,
    "load": latency.load,
    "latency": partial(latency.findings, arguments.cases, arguments.every),
    "memory": growth.memory,
    "scaling": growth.scaling,
}
if unknown := set(arguments.parts) - set(parts):
    parser.error(f"there is no benchmark {', '.join(sorted(unknown))}")
for name in arguments.parts or parts:
    parts[name]()
