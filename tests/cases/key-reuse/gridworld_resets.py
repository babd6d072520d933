# /// case
# set = "casebook"
# source = "https://github.com/dunnolab/xland-minigrid/issues/42"
# today = "silent"
# why = "Both batches of keys are split from `rng` instead of from the two sub-keys just made, so every agent starts on its goal. Split each sub-key."
# ///
# %%
import jax

N_ENVS, SIDE = 200, 6

def random_cell(key):
    return jax.random.randint(key, (2,), 0, SIDE)

def reset_all(rng):
    rng, start_rng, goal_rng = jax.random.split(rng, 3)
    start_keys = jax.random.split(rng, N_ENVS)  # <- key-reuse
    goal_keys = jax.random.split(rng, N_ENVS)  # <- key-reuse
    return jax.vmap(random_cell)(start_keys), jax.vmap(random_cell)(goal_keys)
# %% doctor
starts, goals = reset_all(jax.random.key(11))
# %% check
import numpy as np
s, g = np.asarray(starts), np.asarray(goals)
assert s.shape == g.shape == (200, 2) and (s == g).all(axis=1).mean() < 0.12
assert all(len(np.unique(v, axis=0)) > 25 and v.min() == 0 and v.max() == 5 for v in (s, g))
