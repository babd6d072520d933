# /// case
# set = "casebook"
# source = "original"
# today = "TypeError"
# why = "The loop starts from a list and the body returns a tuple, which are different pytrees. Use the same container in both places."
# ///
# %%
import jax
import jax.numpy as jnp

@jax.jit
def collatz_steps(n):
    def unfinished(loop):
        return loop[0] != 1

    def hop(loop):
        value, count = loop
        return jnp.where(value % 2 == 0, value // 2, 3 * value + 1), count + 1  # <- carry-mismatch

    return jax.lax.while_loop(unfinished, hop, [n, 0])[1]  # <- carry-mismatch
# %% doctor
lengths = [int(collatz_steps(n)) for n in (1, 6, 7)]
# %% check
assert lengths == [0, 8, 16]
