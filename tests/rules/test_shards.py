"""Keys on several devices. Their number is fixed when JAX starts, so all the cells share a process of their own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import jax
import pytest

START = """
import jax, jax.numpy as jnp, numpy as np
from functools import partial
from jax import lax, random
from jax.sharding import Mesh, PartitionSpec as P

mesh = Mesh(np.array(jax.devices()), ("batch",))
seed, rows = random.key(0), jnp.ones((2, 40))
"""
FAULTY = {
    "a mask in a helper": """
def thin(k, h):
    return jnp.where(random.bernoulli(k, 0.5, h.shape), h, 0)

@jax.jit
@partial(jax.shard_map, mesh=mesh, in_specs=(P("batch"), P()), out_specs=P("batch"))
def forward(h, k):
    return thin(k, 2 * h)

result = forward(rows, seed)
""",
    "samples with no data": """
def sample(k):
    return random.uniform(k, (1, 40))

result = jax.jit(jax.shard_map(sample, mesh=mesh, in_specs=P(), out_specs=P("batch")))(seed)
""",
    "an unnamed pmap": """
def jitter(h, k):
    return h + random.normal(k, h.shape)

result = jax.pmap(jitter, in_axes=(0, None))(rows, seed)
""",
}
CORRECT = {
    "a key for each device": """
result = jax.pmap(lambda h, k: h + random.normal(k, h.shape))(rows, random.split(seed))
""",
    "noise on an averaged gradient": """
def step(w, g, k):
    return w - lax.pmean(g, "d") + random.normal(k, w.shape)

result = jax.pmap(step, "d", in_axes=(0, 0, None))(rows, rows, seed)
""",
    "one random matrix": """
def project(h, k):
    return h @ random.normal(k, (40, 3))

result = jax.jit(jax.shard_map(project, mesh=mesh, in_specs=(P("batch"), P()), out_specs=P("batch")))(rows, seed)
""",
}
RUN = """
import json, sys
from tests.support.cases import Cell
from tests.support.notebook import run_cells

outcomes = {}
for name, text in json.load(sys.stdin).items():
    cells = [Cell("doctor", text), Cell("check", "assert (np.asarray(result)[0] != np.asarray(result)[1]).any()")]
    first = last = run_cells(cells)
    for patch in (patch for finding in first.findings[:1] for patch in finding.patches[:1]):
        last = run_cells(first.patched(cells, patch))
    assert first.result in ("clean", "silent"), repr(first.error)
    outcomes[name] = [[finding.rule for finding in first.findings], last.result, len(last.findings)]
print(json.dumps(outcomes))
"""


@pytest.fixture(scope="module")
def outcomes():
    cells = {name: START + text for name, text in (FAULTY | CORRECT).items()}
    devices = {"JAX_PLATFORMS": "cpu", "XLA_FLAGS": "--xla_force_host_platform_device_count=2"}
    done = subprocess.run(
        [sys.executable, "-c", RUN],
        input=json.dumps(cells),
        env=os.environ | devices,
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", FAULTY)
def test_a_key_that_all_shards_share_is_found_and_mended(outcomes, name):
    if "pmap" in name and jax.__version_info__ < (0, 8):
        pytest.skip("this `pmap` is not built on `shard_map`")
    assert outcomes[name] == [["shared-by-shards"], "clean", 0]


@pytest.mark.parametrize("name", CORRECT)
def test_draws_that_differ_or_are_shared_on_purpose_are_left_alone(outcomes, name):
    assert outcomes[name][0] == []
