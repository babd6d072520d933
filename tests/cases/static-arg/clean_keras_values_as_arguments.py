# /// case
# today = "clean"
# needs = ["keras"]
# why = "The variables' values are passed, which are arrays."
# ///
# %%
import jax, jax.numpy as jnp, keras

dense = keras.layers.Dense(1, kernel_initializer="ones")
dense.build((None, 2))
apply = jax.jit(lambda weights, rows: dense.stateless_call(weights, [], rows)[0])
# %% doctor
out = apply([each.value for each in dense.trainable_variables], jnp.ones((1, 2)))
# %% check
assert out == 2
