"""Shows how pytrees differ, and makes them agree. Branches and loop carries share this."""
