# /// case
# needs = []
# source = "https://github.com/jax-ml/jax/issues/19424"
# today = "ConcretizationTypeError"
# patch = true
# why = "The number of tokens sent to an expert depends on traced values, so nonzero has no fixed size. Mask with jnp.where instead of gathering."
# ///
# %%
import jax
import jax.numpy as jnp

def mixture(gains, router, tokens):
    choice = jnp.argmax(tokens @ router, axis=-1)
    mixed = jnp.zeros_like(tokens)
    for expert in range(gains.shape[0]):
        (rows,) = jnp.nonzero(choice == expert)  # <- concretization
        mixed = mixed.at[rows].add(gains[expert] * tokens[rows])
    return mixed

gains, router = jnp.array([2.0, -1.0]), jnp.eye(2)
tokens = jnp.array([[3.0, 1.0], [0.0, 2.0], [5.0, 4.0]])
# %% doctor
layout = jax.eval_shape(mixture, gains, router, tokens)
mixed = jax.jit(mixture)(gains, router, tokens)
# %% check
assert layout.shape == (3, 2) and mixed.tolist() == [[6.0, 2.0], [0.0, -2.0], [10.0, 8.0]]
