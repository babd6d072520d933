# /// case
# today = "TypeError"
# why = "Each pass of an unrolled loop formats its number and a traced value."
# ///
# %%
import jax, jax.numpy as jnp
import contextlib, io

@jax.jit
def halve(x):
    for i in range(2):
        x = x / 2
        print("{}:{:.1f}".format(i, x), end=" ")  # <- concretization
    return x
# %% doctor
with contextlib.redirect_stdout(io.StringIO()) as shown:
    halve(8.0).block_until_ready()
    jax.effects_barrier()
# %% check
assert sorted(shown.getvalue().split()) == ["0:4.0", "1:2.0"]
