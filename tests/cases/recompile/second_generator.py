# /// case
# set = "casebook"
# source = "original"
# today = "silent"
# patch = false
# scorer_only = "It is slow."
# why = "generate grows its sequence by one token a step, so each function given to it is compiled nine times. Pass a window or a buffer of fixed length."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

stats = {"python_runs": 0}

def generate(predict):
    tokens = jnp.ones((1, 11), int)
    for _ in range(9):
        token = predict(tokens)  # <- recompile
        tokens = jnp.concatenate([tokens, token[:, None]], axis=1)  # <- recompile
    return tokens
# %%
@jax.jit
def count_up(tokens):
    return tokens[:, -1] + 1

counted = generate(count_up)
# %% doctor
stats["python_runs"] = 0

@jax.jit
def add_last_two(tokens):
    stats["python_runs"] += 1
    return tokens[:, -1] + tokens[:, -2]

added = generate(add_last_two)
# %% check
assert counted[0].tolist() == [1] * 11 + list(range(2, 11))
assert added[0].tolist() == [1] * 11 + [2, 3, 5, 8, 13, 21, 34, 55, 89]
assert 1 <= stats["python_runs"] <= 3
