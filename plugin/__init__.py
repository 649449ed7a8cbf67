"""Ways in, and wiring: the OpenClaw shim, the service, /planner and the command line."""
