"""What the family observes while a cell runs."""
