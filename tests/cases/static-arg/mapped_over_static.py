# /// case
# today = "ValueError"
# why = "vmap maps the parameter that the inner jit holds static."
# ///
# %% doctor
import jax, jax.numpy as jnp

def warm(logits, temperature):
    return logits / temperature

warm = jax.jit(warm, static_argnums=1)  # <- static-arg
temperatures = jnp.array([1.0, 2.0])
y = jax.vmap(warm, in_axes=(None, 0))(jnp.array([4.0]), temperatures)
# %% check
assert y.tolist() == [[4.0], [2.0]]
