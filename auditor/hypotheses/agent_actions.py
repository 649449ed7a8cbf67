"""The agent's changes to a hypothesis's state, each in one transaction."""

from leadline.auditor.auditor import Auditor
from leadline.auditor.hypotheses import lifecycle
from leadline.auditor.records.circles import for_people, sees
from leadline.auditor.records.hypothesis import Status
from leadline.bridges.base.errors import LeadlineError


def give_up(auditor: Auditor, name: str, status: Status, reason: str | None) -> None:
    with auditor.ledger.write() as tx:
        lifecycle.give_up(tx, name, status, reason)


def retract(auditor: Auditor, name: str, evidence: str | None, reason: str | None) -> None:
    with auditor.ledger.write() as tx:
        lifecycle.retract(tx, name, evidence, reason)


def block(auditor: Auditor, name: str, reason: str | None) -> None:
    with auditor.ledger.write() as tx:
        lifecycle.block(tx, auditor, name, reason)


def reopen(auditor: Auditor, name: str) -> None:
    with auditor.ledger.write() as tx:
        lifecycle.reopen(tx, name)


def archive(auditor: Auditor, name: str) -> None:
    with auditor.ledger.write() as tx:
        lifecycle.archive(tx, name, auditor.settings)


def admit_words(auditor: Auditor, name: str, circle: str) -> None:
    """Prepares a hypothesis for words from `circle`, so that they stay with those who may see them."""
    with auditor.ledger.write() as tx:
        if not (hypothesis := tx.hypotheses.get(name)):
            return
        if not sees(for_people(circle), hypothesis.circle):
            raise LeadlineError("That name is taken in another conversation. Choose another.")
        if hypothesis.circle != circle:
            lifecycle.move_to_circle(tx, hypothesis, circle)
