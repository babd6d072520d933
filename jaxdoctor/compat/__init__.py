"""All that jaxdoctor knows of other libraries' internals: private names, frames, local variables and error texts."""
