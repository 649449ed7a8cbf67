"""What is particular to OpenClaw."""
