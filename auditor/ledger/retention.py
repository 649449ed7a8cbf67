"""Removes the history, and the finished records, that are older than the operator keeps them."""

from datetime import datetime

from leadline.auditor.ledger.database import RECORD_TABLES, Transaction
from leadline.auditor.ledger.tables import state_digest
from leadline.auditor.records import events
from leadline.bridges.base.clock import stamp

# Without its watch, an old close of a task would be judged anew. A false alarm goes on teaching the gate.
_KEPT_ANYWAY = {"tasks": "1", "replies": "live OR json_extract(doc, '$.falseAlarmBy') IS NOT NULL"}


def prune(tx: Transaction, before: datetime) -> None:
    """Cuts off the start of the chain. Call it only on a ledger that verifies, or it would erase signs of tampering."""
    db = tx.db
    first_kept = db.execute("SELECT seq FROM history NOT INDEXED WHERE at >= ? ORDER BY seq LIMIT 1", (stamp(before),))
    query = "SELECT seq, hash FROM history WHERE seq < ? ORDER BY seq DESC LIMIT 1"
    if not (last := db.execute(query, first_kept.fetchone() or (tx.history.head[0] + 1,)).fetchone()):
        return
    query = "SELECT record FROM history WHERE record != '' GROUP BY record HAVING max(seq) <= ?"
    untouched = [str(record).partition("/") for (record,) in db.execute(query, last[:1]).fetchall()]
    for table in ("incidents", "replies", "promises", "alerts"):
        tx.meta.skip_numbers(table, 0)
    for table, _, name in untouched:
        if table in RECORD_TABLES:
            _remove_or_keep(tx, table, name)
    tx.history.append(events.Pruned(before=before, up_to=last[0], hash=last[1]))
    db.execute("DELETE FROM history WHERE seq <= ?", last[:1])
    db.execute("DELETE FROM counters WHERE day < ?", (before.date().isoformat(),))
    known = "SELECT 1 FROM json_each(alerts.incidents) WHERE value IN (SELECT id FROM incidents)"
    db.execute(f"DELETE FROM alerts WHERE NOT EXISTS ({known})")


def _remove_or_keep(tx: Transaction, table: str, name: str) -> None:
    query = f"SELECT live, doc FROM {table} WHERE id = ? AND ({_KEPT_ANYWAY.get(table, 'live')})"
    if row := tx.db.execute(query, (name,)).fetchone():
        # Its state must stay in the chain.
        state = state_digest(*row)
        tx.history.append(events.Saved(kind="kept"), change=(f"{table}/{name}", state, state))
    else:
        tx.db.execute(f"DELETE FROM {table} WHERE id = ?", (name,))
