"""Plain notes in the ledger's file, found by their words."""

import re
from dataclasses import dataclass

from leadline.auditor.evidence import shown
from leadline.auditor.ledger.database import Ledger
from leadline.bridges.errors import LeadlineError

_WIDTH, _KEPT = 1000, 500


@dataclass(frozen=True)
class LedgerNotes:
    ledger: Ledger

    def add(self, agent: str, text: str, source: str) -> None:
        if not text.strip() or len(text) > _WIDTH:
            raise LeadlineError(f"A note is some text, of up to {_WIDTH:,} characters.")
        note = f"{shown(text, _WIDTH)} ({source})"
        with self.ledger.write() as tx:
            others = [other for other in tx.meta.get(f"notes/{agent}", []) if other != note]
            tx.meta.set(f"notes/{agent}", [note, *others][:_KEPT])

    def search(self, agent: str, query: str, limit: int) -> list[str]:
        with self.ledger.read() as tx:
            notes: list[str] = tx.meta.get(f"notes/{agent}", [])
        words = set(re.findall(r"\w+", query.casefold()))
        scores = {note: sum(word in note.casefold() for word in words) for note in notes}
        return sorted((note for note in notes if scores[note] or not words), key=lambda note: -scores[note])[:limit]
