"""Audit rules: pure functions of a hypothesis, the thresholds and the time. `registry` lists them."""
