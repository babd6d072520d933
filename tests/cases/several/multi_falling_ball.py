# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/101"
# today = "TypeError"
# why = "Three faults in turn: item assignment on a JAX array, int() of a traced duration for the scan length (make duration static), and a scan carry whose peak speed starts as a scalar and becomes a vector (start it with zeros(2))."
# ///
# %%
import jax, jax.numpy as jnp

DT = 0.25

def tick(state, _):
    position, velocity, peak = state
    velocity = velocity + DT * jnp.array([0.0, -8.0])
    peak = jnp.maximum(peak, jnp.abs(velocity))  # <- carry-mismatch
    return (position + DT * velocity, velocity, peak), None

@jax.jit  # <- concretization
def throw(height, velocity, duration):  # <- concretization
    position = jnp.zeros(2)
    position[1] = height  # <- in-place
    steps = int(duration / DT)  # <- concretization
    start = (position, velocity, 0.0)  # <- carry-mismatch
    (position, _, peak), _ = jax.lax.scan(tick, start, None, length=steps)
    return position, peak
# %% doctor
landing, peak_speed = throw(10.0, jnp.array([3.0, 2.0]), 1.0)
# %% check
assert landing.tolist() == [3.0, 7.0] and peak_speed.tolist() == [3.0, 6.0]
