# /// case
# today = "clean"
# why = "The old compiled version is kept on purpose, beside the new one."
# ///
# %%
import jax

def energy(x):
    return x**2

before = jax.jit(energy)
# %%
def energy(x):
    return x * x

after = jax.jit(energy)
# %% doctor
difference = before(2.0) - after(2.0)
