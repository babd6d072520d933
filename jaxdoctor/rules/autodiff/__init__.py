"""A derivative that the code cannot support, or that is not a number."""
