"""What holds for the rules of every family: finding them, silencing them, and findings that last."""
