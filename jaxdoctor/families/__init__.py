"""One package for each family of faults, with all that is particular to it."""
