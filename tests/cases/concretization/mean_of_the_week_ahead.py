# /// case
# today = "IndexError"
# why = "The last windows are short, so their means cover fewer days. A clamped slice would move them back."
# ///
# %%
import jax
import jax.numpy as jnp
@jax.jit
def outlook(table, day):
    ahead = table[:, day : day + 3]  # <- concretization
    return jnp.mean(ahead**2, axis=1)
# %% doctor
table = jnp.array([[1.0, 2.0, 3.0, 4.0]])
means = [float(outlook(table, day)[0]) for day in range(4)]
# %% check
assert means[2:] == [12.5, 16.0]
