# /// case
# set = "casebook"
# needs = ["blackjax"]
# source = "original"
# today = "silent"
# why = "The scan body ignores its own key and gives the outer key to every step, so the chain stops at one point. Use the step's key."
# ///
# %%
import blackjax
import jax, jax.numpy as jnp
import numpy as np

kernel = blackjax.mala(lambda q: -0.5 * jnp.sum((q - 1) ** 2), 0.3)
rng_key = jax.random.key(0)

def one_step(state, key):
    state, _ = kernel.step(rng_key, state)  # <- key-reuse
    return state, state.position
# %% doctor
_, chain = jax.lax.scan(one_step, kernel.init(jnp.zeros(2)), jax.random.split(rng_key, 1000))
# %% check
draws = np.asarray(chain)[100:]
assert draws.shape == (900, 2)
np.testing.assert_allclose(draws.std(0), 1.0, atol=0.3)
np.testing.assert_allclose(draws.mean(0), 1.0, atol=0.4)
