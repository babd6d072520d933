"""python -m benchmarks [clean] [load] [latency] [memory] [scaling] [--rounds N] [--cases FOLDER] [--every N]"""

from __future__ import annotations

import argparse
import compileall
from functools import partial
from pathlib import Path

import jaxdoctor
from benchmarks import clean_cells, growth, latency
from tests.support.cases import CASES

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("parts", nargs="*")
parser.add_argument("--rounds", type=int, default=21, help="of each clean cell")
parser.add_argument("--cases", type=Path, default=CASES, help="the faulty notebooks to time")
parser.add_argument("--every", type=int, default=8, help="time only every Nth of them")
arguments = parser.parse_args()
parts = {
    "clean": partial(clean_cells.main, arguments.rounds),
    "load": latency.load,
    "latency": partial(latency.findings, arguments.cases, arguments.every),
    "memory": growth.memory,
    "scaling": growth.scaling,
}
if unknown := set(arguments.parts) - set(parts):
    parser.error(f"there is no benchmark {', '.join(sorted(unknown))}")
compileall.compile_dir(Path(jaxdoctor.__file__).parent, quiet=1)  # as pip does, unless the install is editable
for name in arguments.parts or parts:
    parts[name]()
