"""The HTTP service that the shim and the CLI talk to."""
