# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/3112"
# today = "TypeError"
# why = "The initial state is real and the gate is complex, so the carry turns from float32 into complex64. Start from a complex state (dropping the imaginary part would be wrong)."
# ///
# %%
import jax
import jax.numpy as jnp

angle = jnp.pi / 8
gate = jnp.cos(angle) * jnp.eye(2) - 1j * jnp.sin(angle) * jnp.array([[0.0, 1.0], [1.0, 0.0]])
ground = jnp.array([1.0, 0.0])  # <- carry-mismatch
# %% doctor
def still_mostly_ground(c):
    return (jnp.abs(c["psi"][1]) ** 2 < 0.8) & (c["pulses"] < 20)

def pulse(c):
    return {"psi": gate @ c["psi"], "pulses": c["pulses"] + 1}

result = jax.lax.while_loop(still_mostly_ground, pulse, {"psi": ground, "pulses": 0})  # <- carry-mismatch
# %% check
import numpy as np
assert int(result["pulses"]) == 3
assert np.allclose(result["psi"], [np.cos(3 * np.pi / 8), -1j * np.sin(3 * np.pi / 8)], atol=1e-5)
