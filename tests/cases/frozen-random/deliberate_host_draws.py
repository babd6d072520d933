# /// case
# today = "clean"
# why = "A generator seeded inside, initial weights, a callback, eager grad and a cached constant are all sound."
# ///
# %% doctor
import functools, random
import jax, jax.numpy as jnp, numpy as np

rng = np.random.default_rng(0)

@functools.cache
def basis():
    return rng.normal(size=2)

@jax.jit
def init_weights():
    return jnp.asarray(np.random.randn(2))

@jax.jit
def project(x):
    fixed = np.random.default_rng(3).normal(size=2)
    random.seed(1)
    live = jax.experimental.io_callback(lambda: np.float32(rng.random()), jax.ShapeDtypeStruct((), "float32"))
    return x @ (fixed + basis()) * random.random() + live

weights = init_weights()
out = [float(project(weights)) for _ in range(2)]
slopes = [float(jax.grad(lambda x: x * np.random.rand())(1.0)) for _ in range(2)]
# %% check
assert len(set(out)) == len(set(slopes)) == 2
