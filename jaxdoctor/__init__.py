"""Finds the line that caused a JAX tracing fault, and offers a patch that it has tried."""
