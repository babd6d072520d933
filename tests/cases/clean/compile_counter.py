# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/19570"
# today = "clean"
# why = "The counter and the list of shapes are meant to change once per trace; they hold no tracer and do not feed the result."
# ///
# %%
import jax
import jax.numpy as jnp

compilations = 0
shapes_seen = []

@jax.jit
def normalise(x):
    global compilations
    compilations += 1
    shapes_seen.append(x.shape)
    return x / x.sum()
# %% doctor
outputs = [normalise(jnp.ones(n)).tolist() for n in (2, 2, 4, 2)]
# %% check
assert compilations == 2 and shapes_seen == [(2,), (4,)] and outputs[2] == [0.25] * 4
