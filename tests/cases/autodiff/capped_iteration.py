# /// case
# today = "ValueError"
# why = "The loop counts its passes against a limit, so it can run them all."
# ///
# %%
import jax, jax.numpy as jnp

def heron(a, most=8):
    def unsettled(state):
        root, count = state
        return (jnp.abs(root * root - a) > 1e-5) & (count < most)

    def refine(state):
        root, count = state
        return (root + a / root) / 2, count + 1

    return jax.lax.while_loop(unsettled, refine, (a, 0))[0]  # <- autodiff
# %% doctor
value, slope = jax.value_and_grad(heron)(4.0)
# %% check
assert abs(value - 2) < 1e-4 and abs(slope - 0.25) < 1e-4
