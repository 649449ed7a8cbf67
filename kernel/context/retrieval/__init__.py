"""Finding the facts that a task needs, and fitting them into a budget."""
