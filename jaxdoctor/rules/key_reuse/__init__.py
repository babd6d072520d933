"""One PRNG key is used twice."""
