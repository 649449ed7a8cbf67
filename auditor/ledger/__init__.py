"""The store: current records, their hash-chained history, and the outbox, in one SQLite file."""
