# /// case
# today = "UnexpectedTracerError"
# patch = false
# why = "A function that closes over a traced value is queued, and called after the trace."
# ///
# %%
import jax

later = []

@jax.jit
def settle(balance):
    interest = balance * 0.1

    def announce():
        return interest + 1

    later.append(announce)  # <- tracer-leak
    return balance + interest

total = settle(10.0)
# %% doctor
announced = later[0]()
# %% check
assert float(announced) == 2
