"""Runs `python -m leadline.plugin.cli`, which is how the shim starts the service."""

from leadline.plugin.cli import main

main()
