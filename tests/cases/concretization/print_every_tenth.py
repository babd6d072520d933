# /// case
# today = "TracerBoolConversionError"
# why = "An `if` on a traced step only prints."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def f(x, step):
    loss = x.sum()
    if step % 10 == 0:  # <- concretization
        print("loss", loss)
    return loss
# %% doctor
for s in range(30):
    o = f(jnp.ones(2), s)
# %% check
assert o == 2
