# /// case
# today = "ConcretizationTypeError"
# why = "A traced loss is printed through `%`."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def report(x):
    loss = (x**2).sum()
    print("loss %.3f, at most %d%% of %s" % (loss, 50, x.max()))  # <- concretization
    return loss
# %% doctor
loss = report(jnp.ones(2))
# %% check
assert loss == 2
