# /// case
# needs = []
# source = "https://github.com/jax-ml/jax/issues/9374"
# today = "UnexpectedTracerError | TypeError"
# patch = true
# why = "The slope is a traced cond operand but is listed in nondiff_argnums, so the derivative rule later sees a dead tracer. Make it an ordinary argument and ignore its tangent."
# ///
# %%
from functools import partial
import jax
import jax.numpy as jnp

@partial(jax.custom_jvp, nondiff_argnums=(0,))  # <- static-arg
def spike(slope, voltage):
    return (voltage > 0).astype(voltage.dtype)

@spike.defjvp
def spike_jvp(slope, primals, tangents):  # <- static-arg
    (voltage,), (dv,) = primals, tangents
    return spike(slope, voltage), dv / (1 + slope * jnp.abs(voltage)) ** 2

def neuron(voltage, slope, awake):
    return jax.lax.cond(awake, spike, lambda s, v: 0.0 * v, slope, voltage)  # <- static-arg
# %% doctor
surrogate = jax.grad(neuron)(jnp.float32(0.5), jnp.float32(2.0), True)
asleep = jax.grad(neuron)(jnp.float32(0.5), jnp.float32(2.0), False)
# %% check
assert abs(float(surrogate) - 0.25) < 1e-6 and float(asleep) == 0.0
