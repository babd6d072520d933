# /// case
# set = "casebook"
# needs = ["flax"]
# source = "https://flax.readthedocs.io/en/latest/api_reference/flax.linen/_autosummary/flax.linen.cond.html"
# today = "TypeError"
# why = "The adapter's parameters are created in only one branch of nn.cond, so the branches' variable trees differ at init. Call the adapter once before the cond while initialising (or compute it outside the cond)."
# ///
# %%
import jax
import jax.numpy as jnp
import flax.linen as nn

class Adapted(nn.Module):
    def setup(self):
        self.adapter = nn.Dense(2, kernel_init=nn.initializers.constant(0.5))

    def __call__(self, x, enabled):
        def with_adapter(mdl, x):
            return x + mdl.adapter(x)  # <- branch-mismatch

        def without_adapter(mdl, x):
            return x

        return nn.cond(enabled, with_adapter, without_adapter, self, x)  # <- branch-mismatch
# %% doctor
x = jnp.array([[2.0, 4.0]])
net = Adapted()
variables = net.init(jax.random.key(0), x, True)
run = jax.jit(net.apply)
adapted, bypassed = run(variables, x, True), run(variables, x, False)
# %% check
assert adapted.tolist() == [[5.0, 7.0]] and bypassed.tolist() == [[2.0, 4.0]]
assert sorted(p.shape for p in jax.tree.leaves(variables)) == [(2,), (2, 2)]
