# /// case
# needs = []
# source = "https://github.com/jax-ml/jax/issues/23637"
# today = "TracerBoolConversionError"
# patch = true
# why = "The fori_loop body uses a Python conditional expression on its traced carry. Select with jnp.where."
# ///
# %%
import jax
import jax.numpy as jnp

cashflows = jnp.array([-100.0, 10.0, 110.0])

def present_value(rate):
    return jnp.sum(cashflows / (1 + rate) ** jnp.arange(3))

def halve(_, bracket):
    low, high = bracket
    middle = (low + high) / 2
    return (middle, high) if present_value(middle) > 0 else (low, middle)  # <- concretization
# %% doctor
low, high = jax.lax.fori_loop(0, 20, halve, (0.0, 1.0))
# %% check
assert abs(float(low) - 0.1) < 1e-4 and abs(float(high) - 0.1) < 1e-4
