# /// case
# today = "clean"
# why = "Masks, counts, tables and windows are all spelled for a trace."
# ///
# %%
import jax, jax.numpy as jnp, numpy as np

TABLE = np.array([0.5, 2.0, 4.0])

@jax.jit
def route(scores, capacity, width=2):
    chosen = scores > 0
    (slots,) = jnp.nonzero(chosen, size=scores.size, fill_value=0)
    totals = jax.ops.segment_sum(scores, chosen.astype(int), num_segments=capacity.shape[0])
    codes = jax.nn.one_hot(slots, len(TABLE))
    return totals / capacity, codes @ jnp.asarray(TABLE)[slots], scores.mean(where=chosen), TABLE[1] * scores[:width]

def bisect(target):
    def halve(_, ends):
        middle = sum(ends) / 2
        is_low = middle**2 < target
        return jnp.where(is_low, middle, ends[0]), jnp.where(is_low, ends[1], middle)

    return jax.lax.fori_loop(0, 20, halve, (0.0, 4.0))[0]
# %% doctor
out = route(jnp.array([1.0, -2.0, 3.0]), jnp.ones(2))
root = jax.jit(bisect)(4.0)
# %% check
assert out[2] == 2 and abs(root - 2) < 1e-4
