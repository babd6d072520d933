# /// case
# today = "ValueError"
# needs = ["keras", "jax>=0.8"]
# why = "A layer's variables are passed to jit in place of their values."
# ///
# %%
import jax, jax.numpy as jnp, keras

norm = keras.layers.BatchNormalization(momentum=0.5)
norm.build((None, 1))

@jax.jit
def advance(weights, statistics, rows):
    return norm.stateless_call(weights, statistics, rows, training=True)[1]
# %% doctor
weights, statistics = norm.trainable_variables, norm.non_trainable_variables
for _ in range(2):
    statistics = advance(weights, statistics, jnp.full((2, 1), 4.0))  # <- static-arg
# %% check
assert statistics[0] == 3
