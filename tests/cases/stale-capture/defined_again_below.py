# /// case
# today = "silent"
# why = "The compiled gradient holds the first definition."
# ///
# %%
import jax

def energy(x):
    return x**2

force = jax.jit(jax.grad(energy))  # <- stale-capture
# %%
def energy(x):
    return x**3
# %% doctor
pull = force(2.0)
# %% check
assert pull == 12.0
