"""The branches of a cond or switch return different types."""
