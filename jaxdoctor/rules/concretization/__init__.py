"""Python needs the value of something that is traced."""
