"""Makes both sides show a link, and labels the tasks that rest on a hypothesis that was given up."""

from leadline.auditor.beads.board import LINK, FoundTask
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records import events
from leadline.auditor.records.task_watch import PendingWrite
from leadline.bridges.base.text import safe_line


def settle(tx: Transaction, item: FoundTask) -> None:
    """Plans the writes for a task's links. It changes the task's watch, which the caller saves."""
    task, watch = item.task, item.watch
    for linked in item.hypotheses:
        if task.id not in linked.tasks and (hypothesis := tx.hypotheses.get(linked.id)):
            hypothesis.tasks = linked.tasks = list(dict.fromkeys([*hypothesis.tasks, task.id]))
            tx.hypotheses.save(hypothesis, events.TaskLinked(task=task.id))
    names = [hypothesis.id for hypothesis in item.hypotheses]
    labels = {label.casefold(): label for label in task.labels}
    wanted = [PendingWrite(what="label", text=LINK + name) for name in names if (LINK + name).casefold() not in labels]
    dropped = [labels.get((LINK + name).casefold()) for name in watch.hypotheses if name not in names]
    wanted += [PendingWrite(what="unlabel", text=label) for label in dropped if label]
    still_labelled = [name for name in watch.hypotheses if name not in names and (LINK + name).casefold() in labels]
    watch.hypotheses = names + still_labelled
    watch.owed += [write for write in wanted + _marks(item) if write not in watch.owed]


def _marks(item: FoundTask) -> list[PendingWrite]:
    """Returns the writes for given-up hypotheses. Each label is set once, so that a person can take it off."""
    current = {f"hyp-{hypothesis.status}:{hypothesis.id}": hypothesis for hypothesis in item.rests_on}
    writes = [PendingWrite(what="unlabel", text=label) for label in item.watch.marks if label not in current]
    item.watch.marks = [label for label in item.watch.marks if label in current]
    for label, hypothesis in current.items():
        if label not in item.watch.marks and item.task.active:
            is_own = any(linked.id == hypothesis.id for linked in item.hypotheses)
            reason = safe_line(hypothesis.conclusion.reason or "", 500) if hypothesis.conclusion else ""
            comment = (
                f"Leadline: this task {'belongs to' if is_own else 'depends on work for'} the hypothesis "
                f'{hypothesis.id}, which was {hypothesis.status}: "{reason}". Check that it is still worth doing.'
            )
            writes += [PendingWrite(what="comment", text=comment), PendingWrite(what="label", text=label)]
            item.watch.marks.append(label)
    return writes
