# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/4309"
# today = "IndexError"
# why = "The slice starts at a vmapped index although its length is fixed. Use lax.dynamic_slice_in_dim."
# ///
# %%
import jax, jax.numpy as jnp

prices = jnp.array([3.0, 4.0, 9.0, 5.0, 5.0, 6.0, 1.0])
WIDTH = 3

def spread(series, start):
    stop = start + WIDTH
    window = series[start:stop]  # <- concretization
    return window.max() - window.min()

first = spread(prices, 0)
# %% doctor
starts = jnp.arange(len(prices) - WIDTH + 1)
spreads = jax.vmap(spread, in_axes=(None, 0))(prices, starts)
# %% check
assert spreads.tolist() == [6.0, 5.0, 4.0, 1.0, 5.0]
