# /// case
# set = "casebook"
# needs = ["diffrax"]
# source = "https://github.com/patrick-kidger/diffrax/issues/85"
# today = "EquinoxRuntimeError"
# why = "One rate is a hundred thousand times the other, so an explicit solver needs tiny steps and runs out of them. Use an implicit solver."
# ///
# %%
import jax.numpy as jnp, diffrax

def kinetics(t, amounts, _):
    slow, radical = amounts
    return jnp.array([-0.1 * slow, 1e4 * (slow - radical)])
# %% doctor
method = diffrax.Tsit5()  # <- library-use
flask = diffrax.diffeqsolve(
    diffrax.ODETerm(kinetics), method, 0.0, 10.0, None, jnp.array([1.0, 0.0]),
    stepsize_controller=diffrax.PIDController(rtol=1e-3, atol=1e-3),
)
# %% check
assert jnp.allclose(flask.ys[-1], jnp.exp(-1.0), atol=5e-3)
