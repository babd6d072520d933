# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/1197"
# today = "clean"
# why = "The outer list and the NumPy generator are touched only by host callbacks, which run at every step with concrete values."
# ///
# %%
import numpy as np
import jax
import jax.numpy as jnp
from jax.experimental import io_callback

residuals = []
host_rng = np.random.default_rng(0)

def draw():
    return np.float32(host_rng.uniform())

@jax.jit
def halve(x):
    def body(x, _):
        jax.debug.callback(lambda r: residuals.append(float(r)), x, ordered=True)
        return x / 2, io_callback(draw, jax.ShapeDtypeStruct((), jnp.float32), ordered=True)
    return jax.lax.scan(body, x, None, length=3)
# %% doctor
x, first = halve(jnp.float32(64.0))
x, second = halve(x)
jax.effects_barrier()
# %% check
assert residuals == [64.0, 32.0, 16.0, 8.0, 4.0, 2.0] and len(set(first.tolist() + second.tolist())) == 6
