"""The user's cells and files: from a code position to a syntax node, from a name to its definition."""
