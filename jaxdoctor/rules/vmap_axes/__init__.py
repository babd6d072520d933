"""The axes given to vmap do not fit its arguments."""
