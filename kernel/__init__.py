"""Leadline's own agent: it carries out tasks, checks the results, and learns from them."""
