# /// case
# today = "clean"
# why = "The counter reports traces and stays out of the result."
# ///
# %% doctor
import jax

traces = 0

@jax.jit
def double(x):
    global traces
    traces += 1
    print(f"trace number {traces}")
    assert traces < 5
    return 2 * x

doubled = [float(double(1.0)) for _ in range(3)]
# %% check
assert doubled == [2, 2, 2] and traces == 1
