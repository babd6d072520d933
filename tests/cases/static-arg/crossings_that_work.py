# /// case
# needs = ["equinox"]
# today = "clean"
# why = "Static all the way out, hashable presets, a module of arrays in a carry, and a constant that is not differentiated."
# ///
# %% doctor
from functools import partial
import equinox as eqx
import jax, jax.numpy as jnp

ramp = jax.jit(lambda width, height: jnp.arange(width) * height, static_argnums=0)
text = jax.make_jaxpr(lambda width, height: 2 * ramp(width, height), static_argnums=0)(4, 1.0)

fold = jax.jit(lambda x, preset: x.reshape(preset[1]), static_argnums=1)
shapes = [fold(jnp.arange(6), each).shape for each in (("flat", (6,)), ("grid", (2, 3)))]

layer = eqx.nn.Linear(1, 1, key=jax.random.key(0))
shrunk = jax.lax.fori_loop(0, 2, lambda i, layer: jax.tree.map(lambda leaf: leaf / 2, layer), layer)

@partial(jax.custom_jvp, nondiff_argnums=(0,))
def damp(gain, x):
    return gain * x

@damp.defjvp
def damp_rule(gain, primals, tangents):
    return gain * primals[0], gain * tangents[0]

slope = jax.grad(lambda x: jax.lax.scan(lambda x, _: (damp(3.0, x), None), x, length=2)[0])(1.0)
# %% check
assert slope == 9 and shapes == [(6,), (2, 3)] and jnp.allclose(4 * shrunk.weight, layer.weight)
