"""A compiled function keeps an old value of something that it reads."""
