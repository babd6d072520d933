"""A package, so that Playwright and its event loop are shut down before the other tests run."""
