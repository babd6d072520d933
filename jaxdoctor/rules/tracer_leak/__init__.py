"""State is stored or updated inside a transformation."""
