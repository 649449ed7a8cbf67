"""Beads in the overview. It shows what the last audit read, so a slow `bd` never delays it."""

from leadline.auditor.ledger.database import Transaction


def section(tx: Transaction) -> str:
    return ""
