"""Reads and changes a ledger's file behind Leadline's back."""

import sqlite3
from contextlib import closing


def sql(world, statement):
    with closing(sqlite3.connect(world.home / "ledger.db", isolation_level=None)) as db:
        return db.execute(statement).fetchall()
