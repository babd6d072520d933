# /// case
# set = "casebook"
# source = "original"
# today = "clean"
# why = "The result of .at[].set is not kept because the line is meant to raise, and the unit test passes."
# ///
# %%
import unittest
import jax.numpy as jnp
# %% doctor
class Indexing(unittest.TestCase):
    def test_too_many_indices(self):
        with self.assertRaises(IndexError):
            jnp.ones(3).at[0, 1].set(2.0)

result = unittest.TestResult()
unittest.defaultTestLoader.loadTestsFromTestCase(Indexing).run(result)
print(result)
# %% check
assert result.testsRun == 1 and result.wasSuccessful()
