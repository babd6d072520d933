"""An array is treated as if it could change in place."""
