# /// case
# today = "UnexpectedTracerError"
# why = "Each step's gain is a tracer, which the derivative's rule still holds after the loop's trace."
# ///
# %%
import jax, jax.numpy as jnp

def damp(gain, x):
    return gain * x

damp = jax.custom_jvp(damp, nondiff_argnums=(0,))  # <- static-arg

@damp.defjvp
def damp_rule(gain, primals, tangents):
    (x,) = primals
    (dx,) = tangents
    return gain * x, gain * dx

def chain(x):
    return jax.lax.scan(lambda x, gain: (damp(gain, x), None), x, jnp.array([2.0, 3.0]))[0]
# %% doctor
slope = jax.grad(chain)(1.0)
# %% check
assert slope == 6
