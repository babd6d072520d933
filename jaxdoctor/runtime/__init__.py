"""Watches a run or reads an exception, and yields Evidence. The only package that uses private JAX names."""
