"""A function is traced again and again for an avoidable reason."""
