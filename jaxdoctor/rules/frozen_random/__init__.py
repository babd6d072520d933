"""Randomness does not advance under a trace."""
