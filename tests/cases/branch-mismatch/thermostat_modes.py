# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/pull/25800"
# today = "TypeError"
# why = "The third switch branch has a trailing comma, so its 'power' entry is a one-element tuple where the others have an array. Remove the comma."
# ///
# %%
import jax
import jax.numpy as jnp

def idle(temp):
    return dict(temp=temp, power=jnp.zeros_like(temp))

def heat(temp):
    power = 0.5 * (22.0 - temp)
    return dict(temp=temp + power, power=power)

def cool(temp):
    power = 0.25 * (temp - 22.0),  # <- branch-mismatch
    return dict(temp=0.75 * temp + 5.5, power=power)  # <- branch-mismatch

@jax.jit
def regulate(temp):
    mode = jnp.where(temp < 20, 1, jnp.where(temp > 24, 2, 0))
    return jax.lax.switch(mode, (idle, heat, cool), temp)
# %% doctor
rooms = [regulate(jnp.float32(t)) for t in (21, 16, 30)]
# %% check
assert [(r["temp"].tolist(), r["power"].tolist()) for r in rooms] == [(21, 0), (19, 3), (28, 2)]
