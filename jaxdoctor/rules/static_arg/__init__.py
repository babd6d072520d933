"""A static declaration does not fit the values that it is given."""
