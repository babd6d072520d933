# /// case
# today = "TracerBoolConversionError"
# patch = false
# why = "`continue` lies under a Python `if`, and skips what follows that too."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def f(x, skip=True):
    t = 0.0
    for v in x:
        if skip:
            if v < 0:  # <- concretization
                continue
            v = v * 2
        t = t + v
    return t
# %% doctor
o = f(jnp.array([1., -3]))
# %% check
assert o == 2
