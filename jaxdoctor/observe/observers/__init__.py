"""One Observer a module. Each turns what it sees into the facts that some rules need."""
