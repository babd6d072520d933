"""Source-to-source moves that rules share. Each returns edits against the unpatched text, or raises Decline."""
