# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/1380"
# today = "ValueError"
# why = "The last line only previews an update, and it raises because the value has shape (1,) and the slot is a scalar. Take the value's only element. Nothing is meant to be assigned."
# ///
# %%
import jax.numpy as jnp

thermostats = jnp.full(3, 18.0)
requests = jnp.array([[21.0], [23.0]])
# %% doctor
wish = requests.mean(axis=0)  # <- shape-mismatch
thermostats.at[1].set(wish)  # <- shape-mismatch
# %% check
assert thermostats.at[1].set(wish).tolist() == [18.0, 22.0, 18.0] and thermostats.tolist() == [18.0] * 3
