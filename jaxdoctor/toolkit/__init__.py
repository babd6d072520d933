"""What families build their rules from."""
