# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/5186"
# today = "ValueError"
# why = "The FFT length is computed with jax.numpy, so it is a jax.Array, which cannot be static. It sets a shape, so convert it to a Python int."
# ///
# %%
from functools import partial
import jax
import jax.numpy as jnp

@partial(jax.jit, static_argnames=("n_fft",))
def magnitude(wave, n_fft):
    return jnp.abs(jnp.fft.rfft(wave, n=n_fft))
# %%
wave = jnp.array([1.0, 0.0, -1.0, 0.0, 1.0, 0.0])
length = (2 ** jnp.ceil(jnp.log2(wave.size))).astype(int)  # <- static-arg
# %% doctor
spectrum = magnitude(wave, length)  # <- static-arg
peak_bin = int(spectrum.argmax())
# %% check
import numpy as np
assert spectrum.shape == (5,) and np.allclose(spectrum, np.abs(np.fft.rfft([1, 0, -1, 0, 1, 0], 8)), atol=1e-5)
assert peak_bin == 2
