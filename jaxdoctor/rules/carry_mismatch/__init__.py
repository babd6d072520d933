"""A loop's carry changes shape, dtype or structure."""
