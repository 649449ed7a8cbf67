"""Keeps track of which results have reached the chat that asked for the run."""

from leadline.auditor.incidents import announcements
from leadline.bridges.channels.channel import Message
from leadline.kernel.state.kernel import Kernel
from leadline.kernel.state.records import Run
from leadline.kernel.state.store import Store


def unreported(kernel: Kernel) -> list[Run]:
    with kernel.auditor.ledger.read() as tx:
        return Store(tx).unreported()


def mark_reported(kernel: Kernel, run: Run, undelivered: Message | None) -> None:
    """A result that could not reach its own chat goes to the operators instead."""
    with kernel.auditor.ledger.write() as tx:
        if undelivered:
            instead = f"Leadline: run {run.id} is {run.status}. In a direct chat: /planner runs {run.id}"
            announcements.tell_operators(
                tx, kernel.auditor, undelivered.kind, undelivered.text, instead, undelivered.buttons
            )
        # It may have been continued, and even have ended again, while the message was on its way.
        if Store(tx).get(run.id).updated_at == run.updated_at:
            Store(tx).set_unreported(run.id, False)
