# /// case
# today = "ConcretizationTypeError"
# why = ".item() is called inside jit."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def measure(x):
    return {"mean": x.mean().item(), "top": x.max().item()}  # <- concretization
# %% doctor
out = measure(jnp.array([1.0, 3.0]))
# %% check
assert out == {"mean": 2.0, "top": 3.0}
