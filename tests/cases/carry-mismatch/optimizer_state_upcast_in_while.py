# /// case
# needs = ["optax"]
# source = "https://github.com/google-deepmind/optax/issues/1207"
# today = "TypeError"
# patch = true
# why = "The momentum state starts in float16 like the parameters, but float32 gradients promote it inside the while loop. Keep the gradients and the state in one dtype."
# ///
# %%
import jax
import jax.numpy as jnp
import optax

opt = optax.sgd(0.5, momentum=0.5)
goal = jnp.array([2.0, -4.0])

def descend(carry):
    n, x, state = carry
    residual = x - goal  # <- carry-mismatch
    updates, state = opt.update(residual, state)  # <- carry-mismatch
    return n + 1, optax.apply_updates(x, updates), state
# %% doctor
x0 = jnp.zeros(2, jnp.float16)
n, x, state = jax.lax.while_loop(lambda c: c[0] < 3, descend, (0, x0, opt.init(x0)))  # <- carry-mismatch
# %% check
assert int(n) == 3 and x.tolist() == [2.5, -5.0]
