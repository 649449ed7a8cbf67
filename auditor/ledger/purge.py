"""Masks the secrets in what the ledger already holds, in a way that leaves the chain verifiable."""

import json
from contextlib import suppress
from itertools import filterfalse

from leadline.auditor.ledger.database import RECORD_TABLES, Transaction
from leadline.auditor.ledger.history import CHAINED_COLUMNS, link
from leadline.auditor.ledger.tables import state_digest
from leadline.auditor.ledger.vault import masked_json
from leadline.auditor.records import events
from leadline.bridges.base.secrets import mask, remember, secrets_in
from leadline.bridges.base.secrets.values import is_words

_DATA = CHAINED_COLUMNS.split(", ").index("data")
_UNCHAINED = dict.fromkeys(("calls", "deeds", "turns", "runs", "steps", "episodes"), "doc")
_UNCHAINED |= {"outbox": "message", "meta": "value"}


def purge(tx: Transaction, actor: str) -> tuple[int, int]:
    """Returns how many history entries and how many other rows were changed."""
    _remember_secrets_of_evidence(tx)
    entries = _mask_history(tx)
    rows = sum(_mask_records(tx, table, actor) for table in RECORD_TABLES)
    rows += sum(_mask_rows(tx, table, column) for table, column in _UNCHAINED.items())
    # A run's goal is also kept in lower case, for searching.
    for number, goal in tx.db.execute(
        "SELECT id, json_extract(doc, '$.goal') FROM runs WHERE json_valid(doc)"
    ).fetchall():
        tx.db.execute("UPDATE runs SET words = ? WHERE id = ?", (mask(str(goal)).casefold(), number))
    tx.history.append(events.Purged(entries=entries), actor=actor)
    return len(entries), rows


def _remember_secrets_of_evidence(tx: Transaction) -> None:
    """A command's output may have repeated its secret, where no rule would find it."""
    query = """SELECT DISTINCT tree.atom FROM history, json_tree(data) AS tree
        WHERE kind IN ('created', 'updated', 'imported') AND json_valid(data) AND tree.key = 'value'"""
    for (value,) in tx.db.execute(query):
        for secret in filterfalse(is_words, secrets_in(str(value))):
            remember(secret)


def _mask_history(tx: Transaction) -> dict[str, str]:
    """Masks entries in place. Returns the hash that each would have now, for which the purge's own entry vouches."""
    changed, previous = [], next((one.event.hash for one in tx.history.of("", events.Pruned, last=1)), "")
    for *columns, digest in tx.db.execute(f"SELECT {CHAINED_COLUMNS}, hash FROM history ORDER BY seq"):
        with suppress(ValueError, TypeError):
            if json.loads(masked := masked_json(data := json.loads(columns[_DATA]))) != data:
                columns[_DATA] = masked
                changed.append((masked, columns[0], link(previous, columns)))
        previous = digest
    tx.db.executemany("UPDATE history SET data = ? WHERE seq = ?", (row[:2] for row in changed))
    return {str(seq): digest for _, seq, digest in changed}


def _mask_records(tx: Transaction, table: str, actor: str) -> int:
    rows = tx.db.execute(f"SELECT id, live, doc FROM {table} WHERE json_valid(doc)")
    changed = [(name, live, doc, new) for name, live, doc in rows if (new := tx.vault.conceal(doc)) != doc]
    for name, live, doc, new in changed:
        tx.db.execute(f"UPDATE {table} SET doc = ? WHERE id = ?", (new, name))
        change = f"{table}/{name}", state_digest(live, doc), state_digest(live, new)
        about = name if table == "hypotheses" else None
        tx.history.append(events.Saved(kind="masked"), actor=actor, hypothesis=about, change=change)
    return len(changed)


def _mask_rows(tx: Transaction, table: str, column: str) -> int:
    rows = tx.db.execute(f"SELECT rowid, {column} FROM {table} WHERE json_valid({column})")
    changed = [(new, rowid) for rowid, doc in rows if (new := tx.vault.conceal(doc)) != doc]
    tx.db.executemany(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", changed)
    return len(changed)
