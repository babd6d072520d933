# /// case
# needs = []
# source = "original"
# today = "UnexpectedTracerError"
# patch = true
# why = "The scan body adds each day's spill to a nonlocal total, so the total is a dead tracer from one traced day. Carry it, or return the daily spill and sum it."
# ///
# %%
import math
from collections import namedtuple

import jax
import jax.numpy as jnp
import numpy as np

Dam = namedtuple("Dam", "capacity turbine_limit head_per_volume evaporation")

dam = Dam(capacity=100.0, turbine_limit=8.0, head_per_volume=0.4, evaporation=0.01)
DAYS = 14
START = 80.0
# %%
# inflow: base flow plus one storm
def hydrograph(peak_day, peak):
    flows = []
    for day in range(DAYS):
        storm = peak * math.exp(-0.5 * ((day - peak_day) / 1.5) ** 2)
        flows.append(3.0 + storm)
    return np.array(flows, dtype=np.float32)


inflow = hydrograph(peak_day=6, peak=25.0)
price = np.where(np.arange(DAYS) % 7 < 5, 1.0, 0.6).astype(np.float32)
# %%
def release_rule(policy, volume):
    fullness = volume / dam.capacity
    opening = jax.nn.sigmoid(policy["sharpness"] * (fullness - policy["target"]))
    return jnp.minimum(dam.turbine_limit * opening, volume)


def power(volume, release):
    return 0.01 * dam.head_per_volume * volume * release


def operate(policy):
    """Run one fortnight and return the books."""
    spilled = 0.0

    def one_day(volume, today):
        nonlocal spilled  # <- tracer-leak
        arriving, tariff = today
        release = release_rule(policy, volume)
        lost = dam.evaporation * volume
        after = volume + arriving - release - lost
        overflow = jnp.maximum(after - dam.capacity, 0.0)
        spilled += overflow  # <- tracer-leak
        record = {
            "release": release,
            "lost": lost,
            "revenue": tariff * power(volume, release),
        }
        return after - overflow, record

    end, days = jax.lax.scan(one_day, jnp.float32(START), (inflow, price))
    return {
        "end": end,
        "released": days["release"].sum(),
        "lost": days["lost"].sum(),
        "revenue": days["revenue"].sum(),
        "spilled": spilled,
    }
# %%
SPILL_FINE = 0.2


def profit(books):
    return books["revenue"] - SPILL_FINE * books["spilled"]


def describe(name, books):
    print(
        f"{name:<9} profit {float(profit(books)):6.2f}"
        f"  spilled {float(books['spilled']):6.2f}"
        f"  left {float(books['end']):6.2f}"
    )


policies = {
    "cautious": {"target": 0.95, "sharpness": 20.0},
    "balanced": {"target": 0.80, "sharpness": 10.0},
    "eager": {"target": 0.50, "sharpness": 10.0},
}

compiled_operate = jax.jit(operate)
print("total inflow", inflow.sum())
# %% doctor
ledger = {}
for name, policy in policies.items():
    ledger[name] = compiled_operate(policy)
    describe(name, ledger[name])

winner = max(ledger, key=lambda name: float(profit(ledger[name])))
print("best policy:", winner)
# %% check
for books in ledger.values():
    out = sum(float(books[k]) for k in ("end", "released", "lost", "spilled"))
    assert abs(out - START - inflow.sum()) < 1e-2
assert float(ledger["cautious"]["spilled"]) > 10 and winner == "eager"
