# /// case
# needs = []
# source = "https://github.com/aesara-devs/aesara/issues/178"
# today = "TypeError"
# patch = true
# why = "One branch slices the argument tuple and so returns a 1-tuple, while the other indexes it and returns the array. Index in both."
# ///
# %%
import jax
import jax.numpy as jnp

def lower_select(flag, *inputs):
    return jax.lax.cond(
        flag,
        lambda: inputs[:1],  # <- branch-mismatch
        lambda: inputs[1],  # <- branch-mismatch
    )

OPS = {"select": lower_select, "neg": jnp.negative, "positive": lambda v: v.sum() > 0}
GRAPH = [("p", "positive", ["x"]), ("n", "neg", ["x"]), ("y", "select", ["p", "x", "n"])]

@jax.jit
def evaluate(x):
    env = {"x": x}
    for out, op, names in GRAPH:
        env[out] = OPS[op](*[env[n] for n in names])
    return env["y"] * 2
# %% doctor
kept = evaluate(jnp.array([1.0, 2.0]))
flipped = evaluate(jnp.array([1.0, -3.0]))
# %% check
assert kept.tolist() == [2.0, 4.0] and flipped.tolist() == [-2.0, 6.0]
