"""Checks evidence against the world. Each kind of evidence has a module, and `registry` lists them."""
