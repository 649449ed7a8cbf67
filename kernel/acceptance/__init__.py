"""Decides which checks a run must pass, and notices when the run weakens them."""
