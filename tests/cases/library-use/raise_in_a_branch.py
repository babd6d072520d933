# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/4257"
# today = "OverflowError"
# patch = false
# why = "cond traces both branches, so the Python raise fires whatever the load is. Python cannot branch on a traced value: check it at run time with checkify, or outside jit."
# ///
# %%
import jax, jax.numpy as jnp

def refuse(load):
    raise OverflowError("the lift is overloaded")  # <- library-use

def cable_tension(load):
    load = jax.lax.cond(load > 600.0, refuse, lambda kg: kg, load)  # <- library-use
    return 10.0 * load

tension = jax.jit(cable_tension)
# %% doctor
newtons = tension(250.0)
# %% check
assert float(newtons) == 2500.0
try:
    tension(900.0)
except Exception as refusal:
    assert "overloaded" in str(refusal)
else:
    raise AssertionError("an overload must be refused")
