"""Records and announces a restore, and carries over from the replaced ledger what people have already seen."""

from contextlib import closing, suppress
from pathlib import Path

from leadline.auditor.auditor import Auditor
from leadline.auditor.incidents import announcements
from leadline.auditor.ledger import integrity
from leadline.auditor.ledger.database import Ledger, LedgerError, Transaction
from leadline.auditor.records import events
from leadline.bridges.base.document import Json
from leadline.bridges.base.text import counted, one_line

_NUMBERED = ("incidents", "replies", "promises", "alerts", "runs")


def hand_over(auditor: Auditor, staged: Ledger, result: Json, by: str) -> None:
    """Writes into `staged`, the ledger that is coming in, so that a restore and its announcement commit together."""
    kept = Path(result["keptAt"])
    result["replacedHead"] = None
    with (
        suppress(LedgerError),
        closing(Ledger(kept / auditor.ledger.path.name, auditor.environment.clock)) as replaced,
        replaced.read() as old,
        staged.write() as tx,
    ):
        result["replacedHead"] = integrity.head_of(old) if old.history.head[0] else None
        _keep_what_people_saw(old, tx)
    was = f", where it was {result['replacedHead']}" if result["replacedHead"] else ""
    paragraphs = [
        "⚠️ Leadline: a backup was restored",
        f"{by} restored {one_line(Path(result['restored']).name, 100)}, with "
        f"{counted(result['hypotheses'], 'hypothesis', 'hypotheses')}. The history's head is {result['head']}{was}.",
        "If that was not you, an agent with a shell on this machine may have rolled the history back. "
        f"To undo it:\nleadline ledger restore {kept}",
    ]
    with staged.write() as tx:
        tx.history.append(events.Restored(**result), actor=f"operator {by}")
        announcements.tell(tx, auditor, "decision", "\n\n".join(paragraphs))


def _keep_what_people_saw(old: Transaction, tx: Transaction) -> None:
    """Chats are not rolled back: nothing is sent twice, and a button never comes to mean something else."""
    if not old.history.head[0]:
        return
    for table in _NUMBERED:
        tx.meta.skip_numbers(table, old.meta.next_number(table) - 1)
    tx.outbox.replace_unsent(old.outbox)
    for reply in tx.replies.live():
        if (later := old.replies.get(reply.id)) and later.at == reply.at:
            tx.replies.save(later, events.Saved(kind="reply.moved", stage=later.stage))
    for promise in tx.promises.live():
        if (since := old.promises.get(promise.id)) and since.made_at == promise.made_at:
            tx.promises.save(since, events.Saved(kind="promise.carried"))
