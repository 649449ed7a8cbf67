"""Looks after the ledger itself: verifies it, corrects a wrong clock's dates, prunes it and purges it."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from leadline.auditor.auditor import Auditor
from leadline.auditor.gate.transcript import ACTS_KEPT, forget_old_calls
from leadline.auditor.incidents import announcements
from leadline.auditor.ledger import integrity, retention
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.ledger.integrity import Problem
from leadline.auditor.ledger.purge import purge
from leadline.auditor.ledger.witness import Witness
from leadline.auditor.records import events
from leadline.auditor.records.finding import Finding, Severity
from leadline.auditor.records.hypothesis import Hypothesis
from leadline.auditor.records.incident import IncidentState
from leadline.auditor.rules.registry import as_configured
from leadline.bridges.base.clock import stamp
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import counted

_DAY = timedelta(days=1)
_SUSPICIOUS_GAP = timedelta(days=60)


@dataclass
class Inspection:
    findings: list[Finding]
    is_whole: bool
    witness: Witness
    stored: Witness | None

    def record(self, auditor: Auditor, head: tuple[int, str]) -> None:
        """Writes the witness after the audit's commit. A loss is then on record, so the new head may be noted."""
        if self.witness != self.stored:
            self.witness.write(auditor.home)
        if self.witness.losses or not auditor.ledger.noted_head.read():
            auditor.ledger.noted_head.write(head)


def inspect(auditor: Auditor) -> Inspection:
    stored, lost = Witness.read(auditor.home), integrity.losses(auditor.ledger)
    with auditor.ledger.read() as tx:
        closed = {i.subject for i in tx.incidents.live(code="LEDGER_TAMPERED") if i.state is IncidentState.DISMISSED}
        problems, checkpoint = integrity.verify_from(tx, stored.checkpoint if stored else None)
    losses = [text for text in lost if _subject(text) not in closed]
    findings = [
        Finding("LEDGER_TAMPERED", Severity.CRITICAL, p.text[0].upper() + p.text[1:], p.hypothesis, _subject(p.text))
        for p in (*map(Problem, losses), *problems)
    ]
    witness = Witness(checkpoint=checkpoint, losses=losses)
    return Inspection(as_configured(findings, auditor.settings), not problems, witness, stored)


def _subject(problem: str) -> str:
    return hashlib.sha256(problem.encode()).hexdigest()[:12]


def trusts_clock(tx: Transaction) -> bool:
    """Tells whether old things may be put away. After a long gap that waits a day, since the clock may be wrong."""
    last, doubted = tx.meta.get("audit", {}).get("at"), tx.meta.get("clockDoubtedAt")
    if last and tx.now - datetime.fromisoformat(last) > _SUSPICIOUS_GAP and not doubted:
        tx.meta.set("clockDoubtedAt", stamp(tx.now))
        return False
    if doubted and timedelta(0) <= tx.now - datetime.fromisoformat(doubted) < _DAY:
        return False
    return not doubted or bool(tx.meta.pop("clockDoubtedAt"))


def correct_future_dates(tx: Transaction, hypotheses: Iterable[Hypothesis]) -> None:
    """Brings back what a clock that was ahead has dated, or that work would not turn stale until then."""
    for hypothesis in hypotheses:
        if hypothesis.updated_at > tx.now + _DAY:
            hypothesis.updated_at, hypothesis.created_at = tx.now, min(hypothesis.created_at, tx.now)
            hypothesis.progress_at = hypothesis.progress_at and min(hypothesis.progress_at, tx.now)
            if hypothesis.conclusion:
                hypothesis.conclusion.at = min(hypothesis.conclusion.at, tx.now)
            tx.hypotheses.save(hypothesis, events.Saved(kind="clock.corrected"), adds_words=False)


def prune(tx: Transaction, auditor: Auditor, inspection: Inspection) -> None:
    tx.outbox.prune()
    _forget_old_turns(tx, auditor)
    today = tx.now.date().isoformat()
    if inspection.is_whole and tx.meta.get("prunedOn") != today:
        retention.prune(tx, tx.now - timedelta(days=auditor.settings.audit.keep_history_days))
        tx.turns.forget_before(tx.now - ACTS_KEPT)
        tx.meta.set("prunedOn", today)


def _forget_old_turns(tx: Transaction, auditor: Auditor) -> None:
    forget_old_calls(tx)
    tx.turns.drop_words_before(tx.now - timedelta(days=auditor.settings.gate.keep_words_days))


def forget_old_turns_daily(auditor: Auditor) -> None:
    """Keeps the limits on stored calls and words in a home where no audit runs."""
    with auditor.ledger.read() as tx:
        today, last = tx.now.date().isoformat(), tx.meta.get("turnsForgottenOn")
    if last != today:
        with auditor.ledger.write() as tx:
            tx.meta.set("turnsForgottenOn", today)
            if trusts_clock(tx):
                _forget_old_turns(tx, auditor)


def purge_ledger(auditor: Auditor, by: str) -> tuple[int, int]:
    """Masks the stored secrets, and announces that. Returns how many history entries and other rows changed."""
    with auditor.ledger.write() as tx:
        # The purge vouches for the entries that it changes, and must not vouch for anyone else's edit.
        if problems := integrity.verify(tx).problems:
            raise LeadlineError(f"Nothing was purged, because {problems[0].text}. Restore a backup first.")
        entries, records = purge(tx, f"operator {by}")
        text = f"{by} had secrets masked in {counted(entries, 'history entry', 'history entries')}."
        announcements.tell(tx, auditor, "decision", f"⚠️ Leadline: secrets were purged\n\n{text}")
    return entries, records
