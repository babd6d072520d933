"""Measures how often jaxdoctor is right, through real kernels. docs/testing.md describes the flows and columns."""
