"""The HTTP service: the shim's routes, the JSON API and the portal."""
