# /// case
# set = "casebook"
# source = "original"
# today = "silent"
# why = "`speed`, a dict of arrays, is rebound through `nonlocal` under the trace, so each compiled step starts from zero momentum; the tracer dies with the driver's frame. Pass it in and return it."
# ///
# %%
import jax, jax.numpy as jnp

def descend(start, rounds):
    @jax.jit
    def advance(spot):
        nonlocal speed
        speed = {"drift": 0.5 * speed["drift"] - 0.1 * spot}  # <- tracer-leak
        return spot + speed["drift"]

    speed = {"drift": jnp.zeros(())}
    spot = jnp.float32(start)
    for _ in range(rounds):
        spot = advance(spot)
    return float(spot)
# %% doctor
landed = descend(1.0, 3)
# %% check
assert abs(landed - 0.614) < 1e-4
