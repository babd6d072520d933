# /// case
# today = "silent"
# why = "The body of a fori_loop ignores its index."
# ///
# %% doctor
import jax, jax.numpy as jnp

key = jax.random.key(0)
draws = jax.lax.fori_loop(0, 4, lambda n, out: out.at[n].set(jax.random.normal(key)), jnp.zeros(4))  # <- key-reuse
# %% check
assert len(set(draws.tolist())) == 4
