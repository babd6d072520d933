"""What can still be said of a JAX error whose cause no rule finds."""
