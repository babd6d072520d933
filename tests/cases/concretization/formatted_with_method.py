# /// case
# today = "TypeError"
# why = "A traced loss is printed through `str.format`."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def report(step, x):
    loss = (x**2).sum()
    print("step {} loss {:.3f}".format(step, loss))  # <- concretization
    return loss
# %% doctor
loss = report(1, jnp.ones(2))
# %% check
assert loss == 2
