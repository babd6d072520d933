# /// case
# today = "ValueError"
# why = "An argparse Namespace compares by value and has no hash."
# ///
# %%
import jax, jax.numpy as jnp, argparse
from functools import partial
args = argparse.Namespace(n=2, scale=3.0)  # <- static-arg
@partial(jax.jit, static_argnames="args")  # <- static-arg
def f(x, args):
    return x[:args.n] * args.scale
# %% doctor
y = f(jnp.ones(3), args)  # <- static-arg
# %% check
assert y.tolist() == [3, 3]
