"""Shares lessons with other repositories through cq, a knowledge base for agents."""
