"""The OpenClaw gateway as Leadline sees it: its config, its command policy, and installing into it."""
