# /// case
# today = "ValueError"
# why = "The static terms are a set that is written in the call."
# ///
# %%
import jax

loss = jax.jit(lambda x, terms: x**2 + (abs(x) if "l1" in terms else 0), static_argnums=1)
# %% doctor
total = loss(2.0, {"l1", "l2"})  # <- static-arg
# %% check
assert total == 6
