"""`jaxdoctor check`: runs notebooks and scripts watched, each in a process of its own."""
